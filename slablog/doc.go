// Package slablog provides [log/slog] handlers that write to a
// [slabwriter.Writer].
//
// slog's own handlers accept a Writer too, but they hold one mutex around every
// write, and they leave even a program's last words in the queue. A [Handler]
// produces their output, with their encoders, and takes no lock that another
// goroutine can want. It sends errors through [slabwriter.Writer.Urgent], so
// they are never shed for lack of room and are out when the log call returns.
//
// Other records are queued: close the Writer before the program exits.
package slablog
