// Package slablog provides [log/slog] handlers that write to a
// [slabwriter.Writer].
//
// slog's own handlers accept a Writer too, but they hold one mutex around every
// write, and they leave even a program's last words in the queue. A [Handler]
// produces their output, with their encoders, and adds no shared lock to the
// Writer. It sends errors through [slabwriter.Writer.Urgent], so they wait for
// room in every mode and are out when the log call returns.
//
// Other records are queued: close the Writer before the program exits.
package slablog
