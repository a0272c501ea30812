//go:build !unix

package main

import "os"

// notifyHangUp returns a channel that never delivers: there is no SIGHUP here.
func notifyHangUp() <-chan os.Signal { return nil }
