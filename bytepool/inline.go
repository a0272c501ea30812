package bytepool

// A function literal passed to one of these is inlined at the user's call site,
// though it is over the usual budget; see internal/cache/fast.go.

func inline(fast func()) { fast() }

func inlineGet(fast func() []byte) []byte { return fast() }
