// Package journal kills real processes that log through a slabwriter's journal,
// and compares what arrives with what they had been told was accepted.
package journal
