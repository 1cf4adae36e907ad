package backups

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
)

func theNextBackupUploadsLostPacksAgain(s *scene) {
	st := s.ownStore()
	want := s.stock("standard")
	s.backUp("first")
	packs := slices.DeleteFunc(slices.Collect(maps.Keys(s.contents())), func(key string) bool {
		return !strings.Contains(key, "/repos/") || !strings.ContainsAny(path.Base(key)[:1], "pq")
	})
	s.Expect(packs).NotTo(BeEmpty())
	for _, key := range packs {
		s.must(os.Remove(filepath.Join(s.Lab.Store(west).BucketDir(st.object.Spec.Bucket), key)))
	}
	s.restore(s.backUp("second"), west)
	s.holds(west, want)
}
