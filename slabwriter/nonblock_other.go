//go:build !unix

package slabwriter

const openWithoutWaiting = 0
