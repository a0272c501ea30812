package proc

// Pad keeps the fields on either side of it out of one cache line.
type Pad [CacheLine]byte
