package analyzer

import "go/types"

// This file lists the functions that are known by their full names.

const (
	poolPath     = "github.com/percore/percore/pool"
	bytepoolPath = "github.com/percore/percore/bytepool"

	leaseType   = poolPath + ".Lease"
	leaseValue  = leaseType + ".Value"
	leaseDetach = leaseType + ".Detach"
)

// A release is a way to give an object back.
type release uint8

const (
	noRelease     release = iota
	put                   // the object and its storage are gone
	putMany               // a put of each element, which clears the slice
	releaseBuffer         // the storage is gone; the object stays usable
	releaseLease          // the value is gone; ending the lease again is harmless
	discardLease          // the lease has ended, but the pool gives the value to nobody else
)

// knownSummaries holds the summaries that cannot be inferred from source. Arguments
// count from the receiver.
var knownSummaries = map[string]summary{
	"sync.Pool.Put":                             {Release: put, Released: 1},
	"net/http/httputil.BufferPool.Put":          {Release: put, Released: 1},
	"google.golang.org/grpc/mem.BufferPool.Put": {Release: put, Released: 1},

	poolPath + ".Pool.Put":     {Release: put, Released: 1},
	poolPath + ".Pool.PutMany": {Release: putMany, Released: 1},
	poolPath + ".Pool.GetMany": {Fills: 1},
	poolPath + ".Local.Put":    {Release: put, Released: 1},

	poolPath + ".Bounded.Get":     {Leases: true},
	poolPath + ".Bounded.TryGet":  {Leases: true},
	poolPath + ".Bounded.GetIdle": {Leases: true},
	poolPath + ".Bounded.GetMany": {Fills: 2},
	leaseDetach:                   {Release: discardLease},
	leaseType + ".Release":        {Release: releaseLease},
	leaseType + ".Discard":        {Release: discardLease},
	leaseValue:                    {View: storageView},

	// Grow Puts its argument only if it needs more room. The caller cannot know,
	// and must go on with the result alone, so it counts as a Put every time.
	bytepoolPath + ".Grow":      {Release: put},
	bytepoolPath + ".Pool.Grow": {Release: put, Released: 1},

	bytepoolPath + ".Put":                    {Release: put},
	bytepoolPath + ".Pool.Put":               {Release: put, Released: 1},
	bytepoolPath + ".Fixed.Put":              {Release: put, Released: 1},
	bytepoolPath + ".Pointers.Put":           {Release: put, Released: 1},
	bytepoolPath + ".Buffer.Release":         {Release: releaseBuffer},
	bytepoolPath + ".Buffer.Bytes":           {View: storageView},
	bytepoolPath + ".Buffer.AvailableBuffer": {View: storageView},

	"bytes.Buffer.Bytes":           {View: storageView},
	"bytes.Buffer.AvailableBuffer": {View: storageView},
	"bytes.Buffer.Next":            {View: storageView},
	"bufio.Reader.Peek":            {View: storageView},
	"bufio.Reader.ReadSlice":       {View: storageView},
	"bufio.Reader.ReadLine":        {View: storageView},
	"bufio.Writer.AvailableBuffer": {View: storageView},

	"bytes.Cut":        {View: partView, SecondIsView: true},
	"bytes.Fields":     {View: wrapperView},
	"bytes.Split":      {View: wrapperView},
	"bytes.SplitN":     {View: wrapperView},
	"bytes.NewBuffer":  {View: wrapperView},
	"bytes.NewReader":  {View: wrapperView},
	"bufio.NewReader":  {View: wrapperView},
	"bufio.NewScanner": {View: wrapperView},
	"bufio.NewWriter":  {View: wrapperView},
	"io.LimitReader":   {View: wrapperView},
	"io.NopCloser":     {View: wrapperView},

	"encoding/json.NewDecoder":       {View: wrapperView},
	"encoding/json.NewEncoder":       {View: wrapperView},
	"net/http.NewRequest":            {View: holderView, Viewed: 2},
	"net/http.NewRequestWithContext": {View: holderView, Viewed: 3},
}

// startsGoroutine reports whether fn runs its last argument in a goroutine.
func startsGoroutine(fn *types.Func) bool {
	switch qualifiedName(fn) {
	case "sync.WaitGroup.Go", "time.AfterFunc", "golang.org/x/sync/errgroup.Group.Go":
		return true
	}
	return false
}

// storesInReceiver reports whether fn keeps its last argument in its receiver.
func storesInReceiver(fn *types.Func) bool {
	switch qualifiedName(fn) {
	case "sync.Map.Store", "sync/atomic.Value.Store", "sync/atomic.Pointer.Store",
		"container/list.List.PushBack", "container/list.List.PushFront":
		return true
	}
	return false
}
