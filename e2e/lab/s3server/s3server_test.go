package s3server_test

import (
	"io"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat-dr/lifeboat/e2e/lab/s3server"
)

func TestObjectsSurviveAKill(t *testing.T) {
	for name, options := range map[string]s3server.Options{"plain": {}, "private CA": {TLS: true}} {
		t.Run(name, func(t *testing.T) {
			bucket, key := "points", "a/b"
			server := s3server.ForTest(t, options, bucket)
			_, err := server.Client().PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader("kept")})
			if err != nil {
				t.Fatal(err)
			}
			if err := server.Process().Kill(); err != nil {
				t.Fatal(err)
			}
			if err := server.Start(t.Context()); err != nil {
				t.Fatal(err)
			}
			object, err := server.Client().GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: &key})
			if err != nil {
				t.Fatal(err)
			}
			if body, err := io.ReadAll(object.Body); err != nil || string(body) != "kept" {
				t.Fatalf("got %q, %v", body, err)
			}
		})
	}
}
