package version

import (
	"encoding/json"
	"errors"
	"fmt"
)

// ErrNewer means that something stored has a format that this release does not know.
// Unlike damage it is no reason to replace the thing, or to make do with an older one.
var ErrNewer = errors.New("a later release of Lifeboat wrote it: upgrade this one")

// CheckFormat refuses, by name, a format version above the newest that is known.
func CheckFormat(what string, found, known int) error {
	if found > known {
		return fmt.Errorf("%s has format version %d, and this release reads up to %d, so %w", what, found, known, ErrNewer)
	}
	return nil
}

// CheckJSONFormat is CheckFormat for a JSON object, whose version is 1 unless its field formatVersion
// gives another. Call it first: a later version need not decode. It leaves damage to the decoder.
func CheckJSONFormat(what string, note []byte) error {
	var stamp struct {
		FormatVersion int `json:"formatVersion"`
	}
	_ = json.Unmarshal(note, &stamp)
	return CheckFormat(what, stamp.FormatVersion, 1)
}
