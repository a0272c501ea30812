// Package slablog provides fast [log/slog] handlers that write to a
// [slabwriter.Writer].
//
// A [Handler] writes the same bytes as slog's JSON or text handler, with an
// encoder of its own and no shared lock. Use it with [slog.New], and the rest
// of a program stays as it is. A [Logger] writes the same records without the
// cost of slog.Logger, for the few places that log the most.
//
// Errors go through [slabwriter.Writer.Urgent], so they wait for room in every
// mode and are out when the log call returns. Other records are queued: close
// the Writer before the program exits.
//
// The output differs from slog's only where slog's is wrong. A group that loses
// all its members leaves no trace, and in JSON a time with a year outside 0 to
// 9999 is an error string and nothing more. So every JSON record is one line of
// valid JSON.
package slablog
