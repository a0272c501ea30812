package machine

import (
	"reflect"
	"slices"
)

// Channels stay real, so that their types do, but no goroutine ever blocks on one. It
// tries its cases, blocks in the machine if none is ready, and tries again whenever
// one of its channels has been used. Only a channel without a buffer needs more: there,
// whoever comes second completes the other's select too.

// A Case is a case of a select statement.
type Case struct {
	channel reflect.Value
	sent    reflect.Value // not valid for a receive
}

// Receiving is the case of a receive.
func Receiving[T any](c <-chan T) Case { return Case{channel: reflect.ValueOf(c)} }

// Sending is the case of a send.
func Sending[T any](c chan<- T, v T) Case {
	return Case{reflect.ValueOf(c), reflect.ValueOf(&v).Elem()}
}

// A Choice is the outcome of a select.
type Choice struct {
	Index    int // of the case; -1 for default
	received reflect.Value
}

// Received returns the value that a select has received. The channel gives the type.
func Received[T any](_ <-chan T, choice Choice) (v T) {
	reflect.ValueOf(&v).Elem().Set(choice.received)
	return v
}

// A selection is a select that is blocked.
type selection struct {
	goroutine *goroutine
	cases     []Case
	completed *Choice // by the other side of a channel without a buffer
}

// Select is the select statement.
func Select(hasDefault bool, cases ...Case) Choice {
	for {
		step(AtomicRead, "select", cases[0].channel.Pointer(), 8)
		first := m.Random.IntN(len(cases))
		for n := range cases {
			i := (first + n) % len(cases)
			if received, ok := cases[i].try(); ok {
				return Choice{i, received}
			}
		}
		if hasDefault {
			return Choice{Index: -1}
		}
		s := &selection{goroutine: m.running, cases: cases}
		m.selects = append(m.selects, s)
		if block("a channel operation"); s.completed != nil {
			return *s.completed
		}
	}
}

// try sends or receives, if it can do so at once.
func (c Case) try() (received reflect.Value, ok bool) {
	if c.channel.IsNil() {
		return received, false
	}
	if c.sent.IsValid() {
		ok = c.channel.TrySend(c.sent)
	} else {
		received, _ = c.channel.TryRecv()
		ok = received.IsValid()
	}
	if !ok && c.channel.Cap() == 0 {
		received, ok = c.meet()
	}
	if ok {
		charge(AtomicWrite, "channel", c.channel.Pointer(), 8)
		if c.channel.Cap() > 0 {
			retrySelectsOn(c.channel)
		}
	}
	return received, ok
}

// meet completes a blocked select that has the opposite case, if there is one.
func (c Case) meet() (received reflect.Value, ok bool) {
	for n, s := range m.selects {
		for i, other := range s.cases {
			if other.channel.Pointer() == c.channel.Pointer() && other.sent.IsValid() != c.sent.IsValid() {
				s.completed = &Choice{i, c.sent}
				m.selects = slices.Delete(m.selects, n, n+1)
				signal(s.goroutine)
				return other.sent, true
			}
		}
	}
	return received, false
}

func retrySelectsOn(channel reflect.Value) {
	retrySelects(func(c Case) bool { return c.channel.Pointer() == channel.Pointer() })
}

// retrySelects wakes the selects that have a case which may now be ready.
func retrySelects(mayBeReady func(Case) bool) {
	m.selects = slices.DeleteFunc(m.selects, func(s *selection) bool {
		retry := slices.ContainsFunc(s.cases, mayBeReady)
		if retry {
			signal(s.goroutine)
		}
		return retry
	})
}

// Receive is the receive operator.
func Receive[T any](c <-chan T) T { return Received(c, Select(false, Receiving(c))) }

// Send is the send statement.
func Send[T any](c chan<- T, v T) { Select(false, Sending(c, v)) }

// Close is the built-in close.
func Close[T any](c chan<- T) {
	channel := reflect.ValueOf(c)
	step(AtomicWrite, "close", channel.Pointer(), 8)
	close(c)
	retrySelectsOn(channel)
}
