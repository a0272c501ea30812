package lease

import "testing"

func expectsError(t *testing.T, errs chan error) {
	_, err := bounded.Get(t.Context())
	errs <- err
}

func alreadyFailed(t testing.TB) {
	l, err := bounded.TryGet(t.Context())
	if err == nil {
		t.Errorf("got %v", l.Value())
	}
}
