package experiments

import (
	"encoding/json"
	"testing"
)

func TestSlabsRecordsAreJSONOfOneSize(t *testing.T) {
	for _, seq := range []int{0, 1, 65535, 1<<31 - 1} {
		if record := slabsEncode(nil, seq); len(record) != slabsRecordSize || !json.Valid(record) {
			t.Errorf("%d bytes: %s", len(record), record)
		}
	}
}
