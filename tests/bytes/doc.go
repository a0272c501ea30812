// Package bytes tests bytepool against bytes.Buffer, and under real servers.
package bytes
