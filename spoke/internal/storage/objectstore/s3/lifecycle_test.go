package s3_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore/s3"
)

func TestWhichLifecycleRulesAreHarmful(t *testing.T) {
	const on, expire = "<Status>Enabled</Status>", "<Expiration><Days>30</Days></Expiration>"
	below := func(prefix string) string { return on + expire + "<Filter><Prefix>" + prefix + "</Prefix></Filter>" }
	moveTo := func(class string) string {
		return on + "<Transition><Days>9</Days><StorageClass>" + class + "</StorageClass></Transition>"
	}
	for rule, harmful := range map[string]bool{
		on + expire:                            true,
		below(""):                              true,
		below("fle"):                           true,
		below("fleet/lifeboat/v1/shop/"):       true,
		below("lifeboat/"):                     false,
		below("fleet/logs/"):                   false,
		below("fleet/lifeboat/v1/_probe/"):     false,
		moveTo("GLACIER"):                      true,
		moveTo("DEEP_ARCHIVE"):                 true,
		moveTo("GLACIER_IR"):                   false,
		moveTo("STANDARD_IA"):                  false,
		"<Status>Disabled</Status>" + expire:   false,
		on + expire + "<Prefix>logs/</Prefix>": false,
		on + "<Expiration><Date>2030-01-01T00:00:00Z</Date></Expiration>":                                                    true,
		on + expire + "<Filter><Tag><Key>a</Key><Value>b</Value></Tag></Filter>":                                             false,
		on + expire + "<Filter><And><Prefix>fleet/</Prefix><ObjectSizeGreaterThan>9</ObjectSizeGreaterThan></And></Filter>":  true,
		on + expire + "<Filter><And><Prefix>logs/</Prefix><ObjectSizeGreaterThan>9</ObjectSizeGreaterThan></And></Filter>":   false,
		on + "<Expiration><ExpiredObjectDeleteMarker>true</ExpiredObjectDeleteMarker></Expiration>":                          false,
		on + "<NoncurrentVersionExpiration><NoncurrentDays>1</NoncurrentDays></NoncurrentVersionExpiration>":                 false,
		on + "<AbortIncompleteMultipartUpload><DaysAfterInitiation>1</DaysAfterInitiation></AbortIncompleteMultipartUpload>": false,
	} {
		g := NewWithT(t)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("lifecycle") {
				_, _ = fmt.Fprintf(w, "<LifecycleConfiguration><Rule><ID>tidy</ID>%s</Rule></LifecycleConfiguration>", rule)
			} else {
				_, _ = fmt.Fprintf(w, "<ListBucketResult><Name>data</Name><Prefix>%s</Prefix></ListBucketResult>", r.URL.Query().Get("prefix"))
			}
		}))
		t.Cleanup(server.Close)
		s, err := s3.New("east", lifeboatv1.Location{Bucket: "data", Prefix: "/fleet", Endpoint: server.URL},
			credentials.Secrets{AccessKeyID: "a", SecretAccessKey: "b", Key: []byte("0123456789abcdef")})
		g.Expect(err).To(Succeed())
		if harmful {
			g.Expect(s.HarmfulRule(t.Context())).To(ContainSubstring(`rule "tidy"`), rule)
		} else {
			g.Expect(s.HarmfulRule(t.Context())).To(BeEmpty(), rule)
		}
	}
}

func TestAnExpiryDateShowsARuleThatIsHidden(t *testing.T) {
	for header, want := range map[string]OmegaMatcher{
		`expiry-date="Fri, 23 Dec 2033 00:00:00 GMT", rule-id="tidy"`: ContainSubstring(`rule "tidy" deletes`),
		"NotImplemented": BeEmpty(),
		"":               BeEmpty(),
	} {
		g := NewWithT(t)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Query().Has("lifecycle"):
				http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
			case r.Method == http.MethodHead && strings.HasPrefix(r.URL.Path, "/data/fleet/lifeboat/v1/_key-check/"):
				w.Header().Set("X-Amz-Expiration", header)
			default:
				_, _ = fmt.Fprintf(w, "<ListBucketResult><Name>data</Name><Prefix>%s</Prefix></ListBucketResult>", r.URL.Query().Get("prefix"))
			}
		}))
		t.Cleanup(server.Close)
		s, err := s3.New("east", lifeboatv1.Location{Bucket: "data", Prefix: "/fleet", Endpoint: server.URL},
			credentials.Secrets{AccessKeyID: "a", SecretAccessKey: "b", Key: []byte("0123456789abcdef")})
		g.Expect(err).To(Succeed())
		rule, err := s.HarmfulRule(t.Context())
		g.Expect(err).To(MatchError(objectstore.ErrRulesHidden))
		g.Expect(objectstore.Transient(err)).To(BeFalse(), "the prober does not ask again at every check")
		g.Expect(rule).To(want, header)
	}
}
