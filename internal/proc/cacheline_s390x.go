package proc

// CacheLine is the distance in bytes at which two writers stop slowing each
// other.
const CacheLine = 256
