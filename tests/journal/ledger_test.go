//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"unsafe"
)

const maxGoroutines, maxRecords = 8, 2000

// A ledger is a life's own account of what it did. It lies in a shared mapping,
// so the parent can read it as it was at the moment of death.
type ledger struct {
	constructed atomic.Bool
	lastCall    atomic.Int32 // the offset in the output at which it began
	goroutines  [maxGoroutines]struct {
		started, returned atomic.Int32 // Writes
		accepted          [maxRecords]bool
	}
}

func mapLedger(path string) (book *ledger, unmap func() error, err error) {
	const size = unsafe.Sizeof(ledger{})
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if err := file.Truncate(int64(size)); err != nil {
		return nil, nil, err
	}
	memory, err := syscall.Mmap(int(file.Fd()), 0, int(size), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil, nil, err
	}
	return (*ledger)(unsafe.Pointer(&memory[0])), func() error { return syscall.Munmap(memory) }, nil
}

// A record is a line that starts with these four numbers.
type record struct {
	life, goroutine, number int
	// So many Writes of the neighbour's had returned when this one started, so
	// their records come before it.
	follows int
}

func (l life) neighbour(g int) int { return (g + 1) % l.Goroutines }

// filling has every byte but the newline, so also the one that starts a frame.
var filling = func() []byte {
	p := make([]byte, 128<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p)
	return bytes.ReplaceAll(p, []byte("\n"), []byte("."))
}()

func (l life) appendRecord(p []byte, r record) []byte {
	for _, field := range [...]int{r.life, r.goroutine, r.number, r.follows} {
		p = append(strconv.AppendInt(p, int64(field), 10), ' ')
	}
	hash := int(uint32((r.life*maxGoroutines+r.goroutine)*maxRecords+r.number) * 0x9E3779B1 >> 8)
	size := hash % 400
	if l.Longest > 0 && hash%211 == 0 {
		size = hash % l.Longest
	}
	return append(append(p, filling[hash%1000:][:size]...), '\n')
}

// parseRecord reads a line's numbers, and does not check the rest.
func parseRecord(line []byte) (r record, ok bool) {
	for _, field := range [...]*int{&r.life, &r.goroutine, &r.number, &r.follows} {
		var digits []byte
		digits, line, _ = bytes.Cut(line, []byte(" "))
		n, err := strconv.ParseUint(string(digits), 10, 31)
		if *field = int(n); err != nil {
			return r, false
		}
	}
	return r, true
}

func notice(dst []byte, records uint64) []byte { return fmt.Appendf(dst, "#%d\n", records) }

// isNotice also holds for one that a death has cut, and the next life has ended.
func isNotice(line []byte) bool { return string(bytes.TrimRight(line, "0123456789\n")) == "#" }
