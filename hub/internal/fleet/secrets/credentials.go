package secrets

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/ini.v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

const (
	defaultProfile = "default"
	// maxProfilesNamed bounds the list of profiles in a message.
	maxProfilesNamed = 10
)

// indirect are the settings with which AWS's tools get other credentials than those in the file. The hub runs no program and asks no server.
var indirect = []string{"role_arn", "credential_process", "credential_source", "web_identity_token_file", "sso_session", "sso_start_url"}

// readCredentials finds a store's credentials in the entries of a Secret. An error follows the Secret's name in a message, and never quotes a value.
func readCredentials(data map[string][]byte, file lifeboatv1.CredentialsFile) (credentials.Secrets, error) {
	entry := func(name string) string { return string(bytes.TrimSpace(data[name])) }
	key := cmp.Or(file.Key, lifeboatv1.SecretCredentialsFile)
	switch asked := file != (lifeboatv1.CredentialsFile{}); {
	case asked && entry(key) == "":
		return credentials.Secrets{}, fmt.Errorf("has no entry %s: add it, or correct spec.credentialsFile", key)
	case asked || (entry(key) != "" && entry(lifeboatv1.SecretAccessKeyID)+entry(lifeboatv1.SecretSecretAccessKey) == ""):
		secrets, err := readCredentialsFile(data[key], file.Profile, "spec.credentialsFile.profile")
		if err != nil {
			return secrets, fmt.Errorf("has no usable credentials in its entry %s: %w", key, err)
		}
		return secrets, nil
	}
	secrets, missing := credentialsFrom(entry)
	if missing != "" && entry(lifeboatv1.SecretStorageKey) != "" {
		return secrets, fmt.Errorf("has %s and no entry %s: for Azure Blob, set spec.provider.type to azure", lifeboatv1.SecretStorageKey, missing)
	}
	if missing != "" {
		return secrets, fmt.Errorf("has no entry %s: add it, or name the entry with an AWS credentials file in spec.credentialsFile.key", missing)
	}
	return secrets, nil
}

// credentialsFrom also names the first value that is needed and missing.
func credentialsFrom(value func(name string) string) (_ credentials.Secrets, missing string) {
	for _, name := range []string{lifeboatv1.SecretAccessKeyID, lifeboatv1.SecretSecretAccessKey} {
		if value(name) == "" {
			return credentials.Secrets{}, name
		}
	}
	return credentials.Secrets{
		AccessKeyID: value(lifeboatv1.SecretAccessKeyID), SecretAccessKey: value(lifeboatv1.SecretSecretAccessKey),
		SessionToken: value(lifeboatv1.SecretSessionToken),
	}, ""
}

// readCredentialsFile reads a profile of an AWS shared credentials file, or of a config file, which Velero takes too. setting is how a person names the profile.
func readCredentialsFile(content []byte, profile, setting string) (credentials.Secrets, error) {
	profiles := readProfiles(content)
	names := slices.Sorted(maps.Keys(profiles))
	if len(names) == 0 {
		return credentials.Secrets{}, errors.New("it is not an AWS credentials file: give it the line [default], and below that aws_access_key_id = ... and aws_secret_access_key = ... lines")
	}
	if profile == "" && len(names) == 1 {
		profile = names[0]
	}
	profile = cmp.Or(profile, defaultProfile)
	settings, found := profiles[profile]
	if !found {
		return credentials.Secrets{}, fmt.Errorf("it has no profile %q: set %s to one of %.64q", profile, setting, names[:min(len(names), maxProfilesNamed)])
	}
	if at := slices.IndexFunc(indirect, func(name string) bool { return settings[name] != "" }); at >= 0 {
		return credentials.Secrets{}, fmt.Errorf("profile %.64q has %s, which the hub does not follow: use a profile with only an access key, "+
			"or give the agents that identity and set spec.credentials to WorkloadIdentity", profile, indirect[at])
	}
	secrets, missing := credentialsFrom(func(name string) string { return settings[strings.ToLower(name)] })
	if missing != "" {
		return secrets, fmt.Errorf("profile %.64q has no %s: add it, since only S3 credentials are read from a file", profile, strings.ToLower(missing))
	}
	return secrets, nil
}

// readProfiles returns the settings of each profile. It finds none in a malformed file, since the parser's error would quote a line.
func readProfiles(content []byte) map[string]map[string]string {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil
	}
	text = bytes.ReplaceAll(text, []byte("\t"), []byte(" ")) // The parser sees a comment only after a space.
	file, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, SpaceBeforeInlineComment: true, IgnoreContinuation: true, SkipUnrecognizableLines: true}, text)
	if err != nil {
		return nil
	}
	profiles := map[string]map[string]string{}
	for _, section := range file.Sections() {
		name := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(section.Name()), "profile "))
		if name == ini.DefaultSection {
			name = defaultProfile
		}
		for key, value := range section.KeysHash() {
			if profiles[name] == nil {
				profiles[name] = map[string]string{}
			}
			profiles[name][key] = strings.TrimSpace(value)
		}
	}
	return profiles
}
