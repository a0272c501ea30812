//go:build unix

package main

import (
	"os"
	"os/signal"
	"syscall"
)

func notifyHangUp() <-chan os.Signal {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	return hangUps
}
