package promstats

import (
	"encoding/json"
	"expvar"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

// Every field of every Stats type, also one added later, has a JSON key and a
// metric of its own, and they agree.
func TestEveryFieldIsExported(t *testing.T) {
	checkFields(t, poolKind)
	checkFields(t, boundedKind)
	checkFields(t, bytePoolKind)
	checkFields(t, writerKind)
}

var snakeCase = regexp.MustCompile(`^[a-z]+(_[a-z]+)*$`)

func checkFields[S any](t *testing.T, k kind[S]) {
	const value = 3_000_000
	for field := range reflect.TypeFor[S]().Fields() {
		t.Run(k.subsystem+"/"+field.Name, func(t *testing.T) {
			var stats S
			reflect.ValueOf(&stats).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(value).Convert(field.Type))

			key, want := field.Tag.Get("json"), float64(value)
			var vars map[string]float64
			if err := json.Unmarshal([]byte(expvar.Func(func() any { return stats }).String()), &vars); err != nil {
				t.Fatal(err)
			}
			if !snakeCase.MatchString(key) || vars[key] != value || len(vars) != reflect.TypeFor[S]().NumField() {
				t.Errorf("key %q in %v", key, vars)
			}

			if field.Type == reflect.TypeFor[time.Duration]() {
				key, want = strings.Replace(key, "time_ns", "seconds", 1), time.Duration(value).Seconds()
			}
			var set []metric
			for _, m := range k.metrics(stats) {
				if m.value != 0 {
					set = append(set, m)
				}
			}
			if len(set) != 1 || set[0].value != want || !strings.HasPrefix(set[0].name, key) {
				t.Fatalf("want only %s* = %v, got %v", key, want, set)
			}
			if grows := field.Type.Kind() == reflect.Uint64 || want != value; grows != strings.HasSuffix(set[0].name, "_total") {
				t.Errorf("%s is the wrong type of metric", set[0].name)
			}
		})
	}
}
