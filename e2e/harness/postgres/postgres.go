// Package postgres runs a real PostgreSQL as pods on the lab's node, and writes to it.
//
// The lab's pods share one network. So each member listens on an abstract Unix socket
// that is named after its site and namespace, and one manifest runs anywhere, even twice at once.
package postgres

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"text/template"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
)

var (
	//go:embed postgres.yaml.tmpl
	manifestText string
	//go:embed start.sh
	script string

	manifest = template.Must(template.New("postgres").Parse(manifestText))
)

// Role is a member's job, and the value of its pod's label "role".
type Role string

// The roles.
const (
	Primary Role = "primary"
	Replica Role = "replica"
)

// Database describes a primary on a PVC, and perhaps a streaming replica. It starts with an empty table, ledger.
type Database struct {
	// Name is the value of the label "app" on its StatefulSets, pods and PVC.
	Name     string
	Roles    []Role
	Password string

	root checkout.Root
	id   string
}

// New describes a lone primary on the class standard. Change its roles before Manifests.
func New(root checkout.Root, name string) (*Database, error) {
	d := &Database{Name: name, Roles: []Role{Primary}, Password: rand.Text(), root: root, id: rand.Text()[:8]}
	if root.Require("postgres", "psql") != nil {
		return nil, fmt.Errorf("%s is missing: run make tools, or run the tests with make test", root.Bin("postgres"))
	}
	return d, nil
}

// Manifests are the StatefulSets, with no namespace.
func (d *Database) Manifests() string {
	var text strings.Builder
	if err := manifest.Execute(&text, struct {
		*Database
		Script string
	}{d, script}); err != nil {
		panic(err) // the template is fixed
	}
	return text.String()
}

// StatefulSet is the name of a member's StatefulSet.
func (d *Database) StatefulSet(role Role) string { return d.Name + "-" + string(role) }

// Pod is the name of a member's pod.
func (d *Database) Pod(role Role) string { return d.StatefulSet(role) + "-0" }

// Socket is where a member listens.
func (d *Database) Socket(site, namespace string, role Role) string {
	return fmt.Sprintf("@%s-%s-%s-%s", d.id, site, namespace, role)
}

// Dump is what a Backup says to dump this database.
func (d *Database) Dump() *lifeboatv1.Database {
	return &lifeboatv1.Database{
		Members:     metav1.LabelSelector{MatchLabels: map[string]string{"app": d.Name}},
		Secondary:   &metav1.LabelSelector{MatchLabels: map[string]string{"role": string(Replica)}},
		Primary:     &metav1.LabelSelector{MatchLabels: map[string]string{"role": string(Primary)}},
		Container:   "postgres",
		DumpCommand: []string{"pg_dump", "--format=custom", "postgres"},
		LoadCommand: []string{"pg_restore", "--clean", "--if-exists", "--dbname=postgres"},
	}
}

// Member is a client of one server.
type Member struct {
	database *Database
	socket   string
}

// Member is the client of the member that runs, or may run, in a site's namespace.
func (d *Database) Member(site, namespace string, role Role) Member {
	return Member{d, d.Socket(site, namespace, role)}
}

func (m Member) psql(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, m.database.root.Bin("psql"),
		append(args, "--no-psqlrc", "--no-password", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1")...)
	cmd.Env = []string{"PGHOST=" + m.socket, "PGUSER=postgres", "PGPASSWORD=" + m.database.Password, "PGCONNECT_TIMEOUT=5"}
	return cmd
}

// Query runs SQL, and returns its rows as lines.
func (m Member) Query(ctx context.Context, sql string) (string, error) {
	var complaint bytes.Buffer
	cmd := m.psql(ctx, "--command", sql)
	cmd.Stderr = &complaint
	rows, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", sql, err, &complaint)
	}
	return strings.TrimSpace(string(rows)), nil
}

// Ledger lists the numbers that the ledger holds, in order.
func (m Member) Ledger(ctx context.Context) (numbers []int, _ error) {
	rows, err := m.Query(ctx, "SELECT number FROM ledger ORDER BY number")
	for row := range strings.FieldsSeq(rows) {
		number, err := strconv.Atoi(row)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, number)
	}
	return numbers, err
}
