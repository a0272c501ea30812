// Package poolmodel checks pool.Pool and pool.Local against a plain multiset.
package poolmodel
