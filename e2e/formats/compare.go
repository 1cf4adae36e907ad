package formats

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// Attribute is the one extended attribute that Describe looks for.
const Attribute = "user.fixture"

// Describe lists what must arrive of each file below dir. It leaves out the owners, which only root could restore.
func Describe(dir string) (string, error) {
	var text strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		var stat unix.Stat_t
		if err := unix.Lstat(path, &stat); err != nil {
			return err
		}
		fmt.Fprintf(&text, "%q mode %o mtime %d.%09d", path[len(dir)+1:], stat.Mode, stat.Mtim.Sec, stat.Mtim.Nsec)
		value := make([]byte, 64)
		if n, err := unix.Lgetxattr(path, Attribute, value); err == nil {
			fmt.Fprintf(&text, " attribute %q", value[:n])
		}
		if target, err := os.Readlink(path); err == nil {
			fmt.Fprintf(&text, " to %q", target)
		}
		if entry.Type().IsRegular() {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			fmt.Fprintf(&text, " links %d size %d sha256 %x", stat.Nlink, len(data), sha256.Sum256(data))
		}
		text.WriteByte('\n')
		return nil
	})
	return text.String(), err
}

// ExpectWhole fails unless decoded, encoded again, has every value of the stored JSON in its place. It may have more.
func ExpectWhole[T any](t testing.TB, what string, stored []byte, decoded T) {
	t.Helper()
	again, err := json.Marshal(decoded)
	must(t, err)
	kept := leaves(t, again)
	for path, value := range leaves(t, stored) {
		if kept[path] != value {
			t.Errorf("%s: %s was stored as %s, and is read as %q", what, path, value, kept[path])
		}
	}
}

// leaves has the strings, numbers and booleans of a JSON text by their paths.
func leaves(t testing.TB, text []byte) map[string]string {
	found := map[string]string{}
	var walk func(path string, value json.RawMessage)
	walk = func(path string, value json.RawMessage) {
		var (
			fields   map[string]json.RawMessage
			elements []json.RawMessage
		)
		switch {
		case json.Unmarshal(value, &fields) == nil:
			for name, field := range fields {
				walk(path+"."+name, field)
			}
		case json.Unmarshal(value, &elements) == nil:
			for i, element := range elements {
				walk(fmt.Sprintf("%s[%d]", path, i), element)
			}
		default:
			found[path] = string(value)
		}
	}
	if walk("", text); len(found) == 0 {
		t.Fatalf("%q holds no value", text)
	}
	return found
}
