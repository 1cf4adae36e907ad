package overrides

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const dockerHub = "docker.io"

// Registry moves the images below From to To. Each is a host, with or without a path.
type Registry struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Registries has the longest From first.
type Registries []Registry

var prefixSyntax = regexp.MustCompile(`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?|\[[0-9a-f:]+\])(:[0-9]+)?(/[a-z0-9]([-a-z0-9._]*[a-z0-9])?)*$`)

func parseRegistries(mapping map[string]string) (registries Registries, _ error) {
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		var prefixes [2]string
		for i, typed := range []string{key, mapping[key]} {
			host, path, _ := strings.Cut(strings.ToLower(strings.TrimSpace(typed)), "/")
			prefixes[i] = strings.TrimRight(canonicalHost(host)+"/"+path, "/")
			if len(prefixes[i]) > 255 || !isHost(host) || !prefixSyntax.MatchString(prefixes[i]) {
				return nil, fmt.Errorf("registries[%.80s]: %.80q is not a registry: write its host and perhaps a path, "+
					"with no scheme or tag, as in docker.io or registry.example.com:5000/team", key, typed)
			}
		}
		if slices.ContainsFunc(registries, func(other Registry) bool { return other.From == prefixes[0] }) {
			return nil, fmt.Errorf("registries[%s]: another key also means %s: remove one", key, prefixes[0])
		}
		registries = append(registries, Registry{From: prefixes[0], To: prefixes[1]})
	}
	slices.SortStableFunc(registries, func(a, b Registry) int { return len(b.From) - len(a.From) })
	return registries, nil
}

// isHost tells a registry from a user of Docker Hub, as container runtimes do.
func isHost(segment string) bool { return strings.ContainsAny(segment, ".:") || segment == "localhost" }

func canonicalHost(host string) string {
	if host == "index."+dockerHub {
		return dockerHub
	}
	return host
}

// SplitImage returns an image's repository as it is written, and its tag and digest with their separators.
func SplitImage(image string) (repository, version string) {
	repository, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		repository = repository[:colon]
	}
	return repository, image[len(repository):]
}

// qualified spells out what a short name implies: nginx is docker.io/library/nginx.
func qualified(repository string) string {
	host, path, found := strings.Cut(repository, "/")
	if host = canonicalHost(strings.ToLower(host)); !found || !isHost(host) {
		host, path = dockerHub, repository
	}
	if host == dockerHub && !strings.Contains(path, "/") {
		path = "library/" + path
	}
	return host + "/" + path
}

// Rewrite moves an image, and reports whether it was below From.
func (r Registry) Rewrite(image string) (string, bool) {
	repository, version := SplitImage(image)
	rest, found := strings.CutPrefix(qualified(repository), r.From)
	if repository == "" || !found || (rest != "" && rest[0] != '/') {
		return image, false
	}
	return r.To + rest + version, true
}

// Rewrite moves an image by the entry that matches most of it, and returns that entry. It is zero if none matches.
func (r Registries) Rewrite(image string) (string, Registry) {
	for _, registry := range r {
		if moved, matched := registry.Rewrite(image); matched {
			return moved, registry
		}
	}
	return image, Registry{}
}
