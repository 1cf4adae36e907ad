package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

// maxSettingBytes is more than any file of credentials, certificates or public keys has.
const maxSettingBytes = 1 << 20

type bucketOptions struct {
	waiting
	spec                               lifeboatv1.BackupBucketSpec
	site, hubNamespace, keySecret      string
	credentialsFile, profile, caFile   string
	recipientsFile                     string
	allowedClusters, allowedNamespaces []string
	fromEnv, workloadIdentity          bool
	velero, printOnly                  bool
}

func newBucketAddCommand(p plugin) *cobra.Command {
	var o bucketOptions
	command := &cobra.Command{
		Use:   "add NAME (--credentials-file FILE | --from-env | --secret NAME | --workload-identity)",
		Short: "Connect a bucket, and wait until the agents can use it",
		Long: "Creates a BackupBucket, a Secret with its credentials unless you name one, and with --site a DRCluster. " +
			"If the agents can't use the bucket, it says why and removes all three again.",
		Example: "kubectl lifeboat bucket add east --site east --endpoint https://s3.east.example.com --bucket lifeboat-east --from-env\n" +
			"kubectl lifeboat bucket add archive --region eu-central-1 --credentials-file ~/.aws/credentials --profile backup --create",
		Args: takes(1), RunE: p.run(o.run),
	}
	flags := command.Flags()
	flags.StringVar(&o.spec.Bucket, "bucket", "", "The bucket's name in the store, or s3://BUCKET/PREFIX (default: NAME)")
	flags.StringVar(&o.spec.Prefix, "prefix", "", "Keep everything below this directory of the bucket")
	flags.StringVar(&o.spec.Endpoint, "endpoint", "", "The store's URL, without the bucket's name (default: Amazon S3)")
	flags.StringVar(&o.spec.Provider.Region, "region", "", "The bucket's region (default: us-east-1)")
	flags.StringVar(&o.spec.Provider.Type, "provider", "", "Who runs the store. With azure it is Azure Blob")
	flags.StringVar(&o.caFile, "ca-file", "", "A file of PEM certificates to trust for the endpoint")
	flags.StringVar(&o.credentialsFile, "credentials-file", "", "An AWS credentials file, or - for standard input. Only one profile of it is stored")
	flags.StringVar(&o.profile, "profile", "", "The profile in that file (default: its only one, or else default)")
	flags.BoolVar(&o.fromEnv, "from-env", false, "Store AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY of this shell, or for Azure AZURE_STORAGE_ACCOUNT and AZURE_STORAGE_KEY")
	flags.StringVar(&o.spec.SecretRef.Name, "secret", "", "An existing Secret with the credentials, as NAME or NAMESPACE/NAME")
	flags.BoolVar(&o.workloadIdentity, "workload-identity", false, "Have each agent use its own cloud identity")
	flags.StringVar(&o.keySecret, "key-secret", "", "An existing Secret with the key of a bucket that holds data already, or with Velero's repository password")
	flags.StringVar(&o.recipientsFile, "key-recipients-file", "", "A file of SSH or age public keys, to which the bucket's key is wrapped")
	clusters.bind(p, command, &o.site, "site", "The cluster at whose site the bucket is")
	flags.StringSliceVar(&o.allowedClusters, "allowed-clusters", nil, "Further clusters that may use it, as names or patterns")
	flags.StringSliceVar(&o.allowedNamespaces, "allowed-namespaces", nil, "The tenants that may use it, as names or patterns")
	flags.Var(durationFlag{&o.spec.ImmutableFor}, "immutable-for", "Lock each backup and recovery point for this long")
	flags.BoolVar(&o.spec.Create, "create", false, "Create the bucket in the store if it is missing")
	flags.BoolVar(&o.velero, "velero", false, "It is Velero's bucket, whose backups are only listed and restored")
	flags.StringVar(&o.spec.Keeper, "keeper", "", "The cluster that looks after the bucket (default: the hub chooses)")
	flags.BoolVar(&o.printOnly, "dry-run", false, "Only print the objects, without the Secret")
	bindHubNamespace(command, &o.hubNamespace)
	o.bind(command, actionTimeout)
	return command
}

func (o *bucketOptions) run(ctx context.Context, s *session, args []string) error {
	bucket, err := o.bucket(s, args[0])
	if err != nil {
		return err
	}
	if err := clusters.check(ctx, s, o.spec.Keeper); err != nil {
		return err
	}
	secret, err := o.secret(ctx, s, bucket)
	if err != nil {
		return err
	}
	objects := []client.Object{bucket}
	if o.site != "" {
		site, err := s.newSite(ctx, o.site, bucket.Name)
		if err != nil {
			return err
		}
		objects = append(objects, site...)
	}
	if o.printOnly {
		return printObjects(s, o.output, false, objects...)
	}
	if secret != nil {
		objects = slices.Insert(objects, 0, client.Object(secret))
	}
	return s.createAll(ctx, objects, func() error {
		return buckets.follow(ctx, s, o.waiting, bucket, "", refusedAfter(observeBucket))
	})
}

func (o *bucketOptions) bucket(s *session, name string) (*lifeboatv1.BackupBucket, error) {
	spec := o.spec
	for _, text := range []*string{&spec.Bucket, &spec.Prefix, &spec.Endpoint, &spec.Provider.Region, &spec.Provider.Type} {
		*text = strings.TrimSpace(*text)
	}
	inStore, prefix, _ := strings.Cut(strings.TrimPrefix(cmp.Or(spec.Bucket, name), "s3://"), "/")
	if prefix != "" && spec.Prefix != "" {
		return nil, fail(exitUsage, "both --bucket and --prefix give a prefix: leave out one")
	}
	spec.Bucket, spec.Prefix, spec.Provider.Region = inStore, cmp.Or(spec.Prefix, prefix), strings.ToLower(spec.Provider.Region)
	spec.AllowedClusters, spec.AllowedNamespaces = namePatterns(o.allowedClusters), namePatterns(o.allowedNamespaces)
	if spec.SecretRef = secretReference(spec.SecretRef.Name); o.workloadIdentity {
		spec.Credentials = lifeboatv1.CredentialsWorkloadIdentity
	}
	if o.velero {
		spec.Format = lifeboatv1.FormatVelero
	}
	if o.keySecret != "" {
		spec.KeySecretRef = new(secretReference(o.keySecret))
	}
	certificates, caErr := s.readSetting("--ca-file", o.caFile)
	recipients, recipientsErr := s.readSetting("--key-recipients-file", o.recipientsFile)
	for line := range strings.Lines(string(recipients)) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line != "" && !strings.HasPrefix(line, "#") {
			spec.KeyRecipients = append(spec.KeyRecipients, line)
		}
	}
	// The API server would quote the value in its refusal.
	if slices.ContainsFunc(spec.KeyRecipients, func(line string) bool { return !strings.HasPrefix(line, "age1") && !strings.HasPrefix(line, "ssh-") }) {
		return nil, fail(exitUsage, "--key-recipients-file has a line that is no public key: name a file such as id_ed25519.pub, and never a private key")
	}
	spec.CACertificates = certificates
	return &lifeboatv1.BackupBucket{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, cmp.Or(caErr, recipientsErr)
}

func namePatterns(texts []string) (patterns []lifeboatv1.NamePattern) {
	for _, text := range texts {
		patterns = append(patterns, lifeboatv1.NamePattern(strings.TrimSpace(text)))
	}
	return patterns
}

func secretReference(text string) lifeboatv1.SecretReference {
	if namespace, name, found := strings.Cut(strings.TrimSpace(text), "/"); found {
		return lifeboatv1.SecretReference{Namespace: namespace, Name: name}
	}
	return lifeboatv1.SecretReference{Name: strings.TrimSpace(text)}
}

// secret is the one to create for the bucket's credentials, if any. It names that in the bucket.
func (o *bucketOptions) secret(ctx context.Context, s *session, bucket *lifeboatv1.BackupBucket) (*corev1.Secret, error) {
	given := slices.DeleteFunc([]bool{o.credentialsFile != "", o.fromEnv, o.spec.SecretRef.Name != "", o.workloadIdentity}, func(set bool) bool { return !set })
	switch {
	case len(given) != 1:
		return nil, fail(exitUsage, "give the store's credentials in one way: --credentials-file, --from-env, --secret or --workload-identity")
	case o.profile != "" && o.credentialsFile == "":
		return nil, fail(exitUsage, "--profile goes with --credentials-file")
	case o.workloadIdentity:
		return nil, nil
	case o.spec.SecretRef.Name != "":
		_, err := secrets.Uncached(s.hub, o.hubNamespace).Credentials(ctx, bucket.Spec)
		if _, unusable := errors.AsType[*conditions.Error](err); unusable {
			return nil, fail(exitUsage, "%w", err)
		}
		return nil, nil // For a user who may not read it, the hub will.
	}
	file, err := s.readSetting("--credentials-file", o.credentialsFile)
	if err != nil {
		return nil, err
	}
	var entries map[string][]byte
	if o.fromEnv {
		entries, err = secrets.FromEnvironment(os.Getenv, bucket.Spec.Provider)
	} else {
		entries, err = secrets.FromFile(file, o.profile)
	}
	if err != nil {
		return nil, fail(exitUsage, "there are no usable credentials: %w", err)
	}
	bucket.Spec.SecretRef.Name = names.Derive(63, "lifeboat-credentials", bucket.Name)
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: o.hubNamespace, Name: bucket.Spec.SecretRef.Name}, Data: entries}, nil
}

// readSetting reads the file that a flag names, if it names one.
func (s *session) readSetting(flag, path string) ([]byte, error) {
	from := s.in
	if path == "" {
		return nil, nil
	} else if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fail(exitUsage, "%s: %w", flag, err)
		}
		defer func() { _ = file.Close() }() // It was only read.
		from = file
	}
	content, err := io.ReadAll(io.LimitReader(from, maxSettingBytes+1))
	switch {
	case err != nil:
		return nil, fail(exitUsage, "%s: %w", flag, err)
	case len(content) == 0 || len(content) > maxSettingBytes:
		return nil, fail(exitUsage, "%s: %s is empty, or has more than 1 MiB: check that it is the right file", flag, path)
	}
	return content, nil
}

// observeBucket ends with an error at once only for a refusal that can't be an effect of the bucket's being new.
func observeBucket(bucket *lifeboatv1.BackupBucket) (seen observation, doubtful bool) {
	ready := current(bucket, bucket.Status.Conditions, lifeboatv1.ConditionReady)
	switch reason := lifeboatv1.BucketReason(ready.Reason); {
	case ready.IsTrue():
		seen.result = fmt.Sprintf("bucket %s is ready. %s", bucket.Name, ready.Message)
		if ref := bucket.Status.KeySecretRef; ref != nil && bucket.Spec.KeySecretRef == nil && len(bucket.Spec.KeyRecipients) == 0 {
			seen.notes = []string{fmt.Sprintf("nothing in it can be restored without the key in Secret %s: keep a copy, or set spec.keyRecipients", joined("/", ref.Namespace, ref.Name))}
		}
		return seen, false
	case ready.Status != metav1.ConditionFalse:
		return observation{step: cmp.Or(ready.Message, unseen)}, false
	default:
		doubtful = reason == lifeboatv1.BucketUnreachable || reason == lifeboatv1.BucketSecretNotFound || reason == lifeboatv1.BucketKeyNotFound ||
			reason == lifeboatv1.BucketNotFound && bucket.Spec.Create
		return observation{step: ready.Message, err: fail(exitRefused, "bucket %s can't be used (%s): %s", bucket.Name, reason, ready.Message)}, doubtful
	}
}

// refusedAfter holds back a doubtful refusal until it has lasted for refusalTimeout.
func refusedAfter[T any](look func(T) (observation, bool)) func(T) observation {
	unrefused := time.Now()
	return func(object T) observation {
		seen, doubtful := look(object)
		if seen.err == nil {
			unrefused = time.Now()
		} else if doubtful && time.Since(unrefused) < refusalTimeout {
			seen.err = nil
		}
		return seen
	}
}
