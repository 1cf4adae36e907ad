package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
)

// cephConfig is a cluster of one monitor and one OSD that keeps its data in memory.
const cephConfig = `[global]
fsid = %[1]s
mon host = v2:%[3]s
public addr = 127.0.0.1
cluster addr = 127.0.0.1
ms bind msgr1 = false
auth cluster required = none
auth service required = none
auth client required = none
ms mon client mode = crc
run dir = %[2]s
crash dir = %[2]s
admin socket =
keyring = %[2]s/keyring
log file =
mon cluster log file =
mon data = %[2]s/mon
mon data avail crit = 1
osd data = %[2]s/osd
osd objectstore = memstore
memstore device bytes = 4294967296
osd pool default size = 1
osd pool default pg num = 1
osd pool default pg autoscale mode = off
osd crush chooseleaf type = 0
osd class update on start = false
rgw data = %[2]s
rgw frontends = beast endpoint=%[4]s
rgw s3 auth use sts = true
rgw sts key = %[5]s
`

// The user may assume a role that may do anything with buckets.
const (
	trustPolicy = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"AWS": ["arn:aws:iam:::user/test"]}, "Action": ["sts:AssumeRole"]}]}`
	rolePolicy  = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": ["s3:*"], "Resource": "arn:aws:s3:::*"}]}`
)

// radosgw starts Ceph's gateway, and gives the tests temporary credentials from its token service.
func (s *server) radosgw(ctx context.Context) error {
	id, monitor, config := string(uuid.NewUUID()), s.ports.Next().Addr(), filepath.Join(s.dir, "ceph.conf")
	text := fmt.Appendf(nil, cephConfig, id, s.dir, monitor, s.port.Addr(), rand.Text()[:16])
	if err := errors.Join(os.WriteFile(config, text, 0o600), os.Mkdir(filepath.Join(s.dir, "osd"), 0o700)); err != nil {
		return err
	}
	run := func(program string, args ...string) func() error {
		return func() error {
			ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
			defer cancel()
			if output, err := exec.CommandContext(ctx, s.root.Bin(program), append(args, "--conf", config)...).CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w: %s", program, err, output)
			}
			return nil
		}
	}
	start := func(program string, args ...string) func() error {
		return func() error { return s.start(program, append(args, "--conf", config, "-d")...) }
	}
	monmap, osd := filepath.Join(s.dir, "monmap"), string(uuid.NewUUID())
	for _, step := range []func() error{
		run("monmaptool", "--create", "--fsid", id, "--addv", "a", "[v2:"+monitor+"]", monmap),
		run("ceph-mon", "--mkfs", "--id", "a", "--monmap", monmap),
		start("ceph-mon", "--id", "a", "--public-addr", "v2:"+monitor),
		run("ceph", "osd", "new", osd),
		run("ceph-osd", "--mkfs", "--id", "0", "--osd-uuid", osd),
		start("ceph-osd", "--id", "0"),
		run("radosgw-admin", "user", "create", "--uid=test", "--display-name=test", "--access-key="+s.account.AccessKey, "--secret="+s.account.SecretKey),
		run("radosgw-admin", "role", "create", "--role-name=test", "--assume-role-policy-doc="+trustPolicy),
		run("radosgw-admin", "role-policy", "put", "--role-name=test", "--policy-name=all", "--policy-doc="+rolePolicy),
		start("radosgw"),
	} {
		if err := step(); err != nil {
			return err
		}
	}
	if err := s.await(ctx, s.takesWrites); err != nil {
		return err
	}
	return s.beginSession(ctx)
}

// beginSession replaces the account's credentials by temporary ones.
func (s *server) beginSession(ctx context.Context) error {
	const form = "Action=AssumeRole&RoleArn=arn:aws:iam:::role/test&RoleSessionName=test&Version=2011-06-15&DurationSeconds=3600"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.account.Endpoint+"/", strings.NewReader(form))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	sum, lasting := sha256.Sum256([]byte(form)), aws.Credentials{AccessKeyID: s.account.AccessKey, SecretAccessKey: s.account.SecretKey}
	if err := v4.NewSigner().SignHTTP(ctx, lasting, request, hex.EncodeToString(sum[:]), "sts", s3server.Region, time.Now()); err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	var session struct {
		AccessKey string `xml:"AssumeRoleResult>Credentials>AccessKeyId"`
		SecretKey string `xml:"AssumeRoleResult>Credentials>SecretAccessKey"`
		Token     string `xml:"AssumeRoleResult>Credentials>SessionToken"`
	}
	if err := xml.NewDecoder(response.Body).Decode(&session); err != nil || session.Token == "" {
		return errors.Join(fmt.Errorf("radosgw answered %s, with no session token", response.Status), err)
	}
	s.account.AccessKey, s.account.SecretKey, s.account.SessionToken = session.AccessKey, session.SecretKey, session.Token
	return nil
}
