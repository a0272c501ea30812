package slablog

import (
	"log/slog"
	"sync"
)

// A callSite is what AddSource writes for one program counter. It never changes
// once made.
type callSite struct {
	source  slog.Source
	encoded [formats][]byte // the whole built-in attribute; empty if the source is unknown
}

// callSites maps a program counter to its *callSite, because looking one up in
// the runtime's tables costs more than the rest of a record. It has an entry
// for each statement that has logged, so the program's size bounds it.
var callSites sync.Map

var unknownCallSite callSite

func callSiteOf(pc uintptr) *callSite {
	if site, ok := callSites.Load(pc); ok {
		return site.(*callSite)
	}
	source := slog.Record{PC: pc}.Source()
	if source == nil || *source == (slog.Source{}) {
		return &unknownCallSite // not stored: a made-up Record can hold any number
	}
	site := &callSite{source: *source}
	for f := range formats {
		e := getEncoder(&settings{format: f})
		site.encoded[f] = e.appendSource(nil, slog.SourceKey, source)
		e.release(e.buf)
	}
	callSites.Store(pc, site)
	return site
}
