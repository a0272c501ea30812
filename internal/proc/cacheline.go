//go:build !s390x

package proc

// CacheLine is the distance in bytes at which two writers stop slowing each
// other. x86 fetches 64-byte lines in pairs, and Apple's ARM lines are 128.
const CacheLine = 128
