// Package promstats exports the Stats of percore's pools and writers to
// Prometheus. It is a module of its own, so that percore has no dependencies.
//
// Each collector takes a name, which becomes the label "name" of its metrics
// and tells it from others of its kind in one registry. Registering it fails,
// with the reason, if the name is empty, not UTF-8 or taken, or if the pool or
// writer is nil.
//
// A collector calls Stats once per scrape, and costs nothing in between. It
// keeps its pool or writer reachable until it is unregistered.
package promstats
