package slablog

import "log/slog"

// A threshold is a Leveler that costs no call if it is a plain Level.
type threshold struct {
	fixed    slog.Level
	variable slog.Leveler // if not nil, it is used instead
}

func newThreshold(l slog.Leveler, ifNil slog.Level) threshold {
	if fixed, ok := l.(slog.Level); ok {
		return threshold{fixed: fixed}
	}
	return threshold{fixed: ifNil, variable: l}
}

// admits reports whether level is at or above t.
func (t *threshold) admits(level slog.Level) bool {
	if t.variable != nil {
		return level >= t.variable.Level()
	}
	return level >= t.fixed
}

// A levelInfo is a level in each form that a record needs. Making these
// allocates, so it is done once for the levels that programs use.
type levelInfo struct {
	name    string
	value   slog.Value      // for ReplaceAttr
	encoded [formats]string // the whole built-in attribute
}

// The common levels run from a trace level below Debug to a fatal and a panic
// level above Error.
const (
	lowestCommonLevel  = slog.LevelDebug - 4
	highestCommonLevel = slog.LevelError + 8
)

var commonLevels = func() (levels [highestCommonLevel - lowestCommonLevel + 1]*levelInfo) {
	for i := range levels {
		levels[i] = newLevelInfo(lowestCommonLevel + slog.Level(i))
	}
	return levels
}()

// jsonAfterTime has, for each common level, what lies between a JSON record's
// time and its message's text if there is no source.
var jsonAfterTime = func() (texts [len(commonLevels)]snippet) {
	for i, level := range commonLevels {
		texts[i] = newSnippet(level.encoded[jsonFormat] + `"msg":`)
	}
	return texts
}()

func isCommon(level slog.Level) bool {
	return lowestCommonLevel <= level && level <= highestCommonLevel
}

func describeLevel(level slog.Level) *levelInfo {
	if isCommon(level) {
		return commonLevels[level-lowestCommonLevel]
	}
	return newLevelInfo(level)
}

func newLevelInfo(level slog.Level) *levelInfo {
	name := level.String() // letters, a sign and digits, which need no escapes
	return &levelInfo{
		name:    name,
		value:   slog.AnyValue(level),
		encoded: [formats]string{jsonFormat: `"level":"` + name + `",`, textFormat: "level=" + name + " "},
	}
}
