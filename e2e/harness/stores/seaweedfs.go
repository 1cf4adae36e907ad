package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

const seaweedIdentities = `{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}],
	"actions": ["Admin", "Read", "List", "Write"]}]}`

// seaweedFS starts a master, a volume server, a filer and the S3 gateway, in one process.
func (s *server) seaweedFS(ctx context.Context) error {
	identities := filepath.Join(s.dir, "s3.json")
	if err := os.WriteFile(identities, fmt.Appendf(nil, seaweedIdentities, s.account.AccessKey, s.account.SecretKey), 0o600); err != nil {
		return err
	}
	args := []string{
		"server", "-dir=" + s.dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		// Each bucket takes several volumes of its own.
		"-master.volumeSizeLimitMB=64", "-volume.max=1000",
		"-filer", "-filer.localSocket=" + filepath.Join(s.dir, "filer.sock"),
		"-s3", "-s3.config=" + identities, "-s3.port=" + s.port.String(), "-s3.port.iceberg=0", "-s3.localSocket=" + filepath.Join(s.dir, "s3.sock"),
	}
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		args = append(args, "-"+flag+"="+s.ports.Next().String())
	}
	if err := s.start("weed", args...); err != nil {
		return err
	}
	return s.await(ctx, s.takesWrites)
}
