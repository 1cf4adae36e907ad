// Package velero gives tests a bucket that real Velero has written. The README in testdata says what it holds.
package velero

import (
	"bytes"
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
)

// Prefix is that of Velero's BackupStorageLocation.
const Prefix = "production"

// Bucket is a copy of the fixture on a server.
type Bucket struct {
	Name   string
	server *s3server.Server
	t      testing.TB
}

// Upload creates a bucket with the fixture's objects.
func Upload(t testing.TB, to *s3server.Server, name string) Bucket {
	t.Helper()
	b := Bucket{Name: name, server: to, t: t}
	must(t, to.CreateBucket(t.Context(), name))
	eachFile(t, testdata(t, "bucket"), b.Put)
	return b
}

// Put adds or replaces an object.
func (b Bucket) Put(key string, body []byte) {
	b.t.Helper()
	_, err := b.server.Client().PutObject(b.t.Context(), &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: bytes.NewReader(body)})
	must(b.t, err)
}

// Digests has that of each object that the server holds now, by its key.
func (b Bucket) Digests() map[string][sha256.Size]byte {
	b.t.Helper()
	digests := map[string][sha256.Size]byte{}
	eachFile(b.t, b.server.BucketDir(b.Name), func(key string, body []byte) { digests[key] = sha256.Sum256(body) })
	return digests
}

// Object returns one of the fixture's.
func Object(t testing.TB, key string) []byte {
	t.Helper()
	body, err := os.ReadFile(testdata(t, "bucket/"+key))
	must(t, err)
	return body
}

// Files describes the PVC library/data-catalog-0 as it was during the backup library-1 or library-2, as formats.Describe does.
func Files(t testing.TB, backup string) string {
	t.Helper()
	text, err := os.ReadFile(testdata(t, backup+".txt"))
	must(t, err)
	return string(text)
}

func testdata(t testing.TB, name string) string {
	root, err := checkout.Find()
	must(t, err)
	return filepath.Join(string(root), "e2e", "harness", "velero", "testdata", name)
}

func eachFile(t testing.TB, dir string, visit func(key string, body []byte)) {
	files := os.DirFS(dir)
	must(t, fs.WalkDir(files, ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		body, err := fs.ReadFile(files, key)
		if err == nil {
			visit(key, body)
		}
		return err
	}))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
