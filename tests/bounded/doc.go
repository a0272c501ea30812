// Package bounded tests pool.Bounded against a model.
package bounded
