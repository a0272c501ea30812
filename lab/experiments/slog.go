package experiments

import (
	"log/slog"
	"slices"

	"github.com/percore/percore/lab/measure"
)

const (
	slogOverZap       = "slog+zap"
	slogDirect        = "slog+file"
	slogOverSlabs     = "slog+slabwriter"
	slogNoHandler     = "slog+nothing"
	slogPhusluHandler = "slog+phuslu"
	slogOurs          = "slablog"
	slogOurLogger     = "slablog.Logger"
	slogOurJournal    = "slablog.Logger+journal"
	slogZap           = "zap"
	slogZerolog       = "zerolog"
	slogPhuslu        = "phuslu"
)

// Slog compares slablog with slog's own handlers and with the fast loggers.
func Slog() measure.Experiment {
	var (
		oneAndTen = []int{1, 10}
		source    = slog.HandlerOptions{AddSource: true}
		replace   = slog.HandlerOptions{ReplaceAttr: slogRedact}
		typed     = slices.Concat(slogRecord.loggers(), []measure.Contender{
			slogRecord.contender(slogZerolog, slogZapBuffer, slogZerologRecord),
			slogRecord.contender(slogPhuslu, slogZapBuffer, slogPhusluRecord),
		})
	)
	return measure.Experiment{
		Name:  "slog",
		Title: "slablog against slog, zap, zerolog and phuslu/log",
		About: "Every logger writes the same fields to a file, a timestamp included. The peers write through zap's " +
			"buffered writer, and keep their own cheaper timestamps: a Unix time in zap, seconds in zerolog, milliseconds in phuslu. " +
			"slablog and the names that start with slog+ are handlers under slog.Logger: slog's own on zap's writer, " +
			"on the bare file and on slabwriter; phuslu/log's; and one that does nothing, which is the limit for any " +
			"handler. The journal is a new one in " + journalTmpfs + ", or beside the file if there is no such directory. " +
			"A round starts with a new writer and includes draining and closing it. Nobody calls fsync, and " +
			"the file's lines are counted afterwards. A longer -time shows the sustained speed.",
		Workloads: []measure.Workload{{
			Name: "record", About: "Log a record of five attributes",
			Goroutines: []int{1, 10, 1000},
			Contenders: slices.Concat(slogRecord.handlers(slog.HandlerOptions{}), []measure.Contender{
				slogRecord.phusluHandler(),
				slogRecord.slogHandler(slogDirect, slogUnbuffered),
				slogRecord.slogHandler(slogOverSlabs, slogSlabs),
				slogRecord.noHandler(),
				slogRecord.contender(slogZap, slogZapBuffer, slogZapRecord),
			}, typed),
		}, {
			Name: "cold", About: "Log only 2,000 such records, so that starting and closing the writer weigh heavily",
			Goroutines: oneAndTen, Ops: 2000,
			Contenders: append(slogRecord.handlers(slog.HandlerOptions{}), typed...),
		}, {
			Name: "mixed", About: "Log key-value arguments in a group after With: a float, an error, quotes and non-ASCII text",
			Goroutines: oneAndTen, Contenders: append(slogMixed.handlers(slog.HandlerOptions{}), slogMixed.phusluHandler()),
		}, {
			Name: "text", About: "Log the record of five attributes as text",
			Goroutines: oneAndTen, Contenders: slogRecord.textHandlers(),
		}, {
			Name: "source", About: "Log that record with AddSource",
			Goroutines: oneAndTen, Contenders: slogRecord.handlers(source),
		}, {
			Name: "replace", About: "Log that record with a ReplaceAttr that renames one key and looks for a password",
			Goroutines: oneAndTen, Contenders: slogRecord.handlers(replace),
		}, {
			Name: "request", About: "Derive a logger with two attributes, and log that record once",
			Goroutines: oneAndTen,
			Contenders: append(slogRequest.handlers(slog.HandlerOptions{}),
				slogRequest.slogHandler(slogDirect, slogUnbuffered),
				slogRequest.slogHandler(slogOverSlabs, slogSlabs),
				slogRequest.logger(slogOurLogger, slogSlabs),
			),
		}, {
			Name: "disabled", About: "Log that record at a level that is turned off",
			Goroutines: []int{1},
			Contenders: append(slogDisabled.handlers(slog.HandlerOptions{}), slogDisabled.logger(slogOurLogger, slogSlabs)),
		}},
		Claims: []measure.Claim{
			speedGoal("record", 1, slogOurs, slogOverZap, 1.9),
			speedGoal("record", 10, slogOurs, slogOverZap, 1.8),
			speedGoal("record", 10, slogOurs, slogPhusluHandler, 1.2),
			speedGoal("mixed", 1, slogOurs, slogOverZap, 1.7),
			speedGoal("mixed", 10, slogOurs, slogOverZap, 1.7),
			speedGoal("text", 1, slogOurs, slogOverZap, 1.7),
			speedGoal("text", 10, slogOurs, slogOverZap, 1.7),
			speedGoal("source", 1, slogOurs, slogOverZap, 1.5),
			speedGoal("source", 10, slogOurs, slogOverZap, 1.5),
			speedGoal("replace", 1, slogOurs, slogOverZap, 1.5),
			speedGoal("replace", 10, slogOurs, slogOverZap, 1.5),
			speedGoal("request", 1, slogOurs, slogOverZap, 1.5),
			speedGoal("request", 10, slogOurs, slogOverZap, 1.5),
			speedGoal("record", 1, slogOurLogger, slogZerolog, 1.4),
			speedGoal("record", 10, slogOurLogger, slogZerolog, 1.4),
			speedGoal("record", 10, slogOurLogger, slogPhuslu, 1.1),
			speedGoal("disabled", 1, slogOurLogger, slogOverZap, 1),
		},
	}
}
