package runner

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Options are the agent's flags for movers.
type Options struct {
	// Namespace is the agent's. Movers run there when the application's has no room for them.
	Namespace                    string
	Image                        string
	BrokerBindAddress, BrokerURL string
	// Routine and Urgent bound the movers of each kind that run at once.
	Routine, Urgent int
	// Memory is a pod's memory limit for each of its stores. Cache limits its emptyDir.
	Memory, Cache resource.QuantityValue
	// StartTimeout is for a pod to start and a VolumeSnapshot to be taken. StoreTimeout is for a store to answer the broker.
	StartTimeout, StoreTimeout time.Duration
}

// BindFlags sets the defaults and declares the flags.
func (o *Options) BindFlags(flags *flag.FlagSet) {
	o.Memory.Quantity, o.Cache.Quantity = resource.MustParse("512Mi"), resource.MustParse("256Mi")
	flags.StringVar(&o.Image, "mover-image", "", "The image of mover pods, which is the agent's own.")
	flags.StringVar(&o.BrokerBindAddress, "gate-bind-address", ":8443", "The address at which mover pods call the agent.")
	flags.StringVar(&o.BrokerURL, "gate-url", "", "The gate's https URL, as pods reach it. By default the bound address, or $POD_IP with the bound port.")
	flags.IntVar(&o.Routine, "max-movers", 8, "How many routine movers run at once.")
	flags.IntVar(&o.Urgent, "max-urgent-movers", 32, "How many movers of failovers and relocations run at once, beside those.")
	flags.Var(&o.Memory, "mover-memory", "A mover's memory limit for each of its stores.")
	flags.Var(&o.Cache, "mover-cache", "The size limit of a mover's cache.")
	flags.DurationVar(&o.StartTimeout, "mover-start-timeout", 5*time.Minute, "How long a mover may take to start, and a volume snapshot to be cut.")
	flags.DurationVar(&o.StoreTimeout, "gate-store-timeout", 30*time.Second, "How long the gate waits for a store before a mover goes on without it.")
}

func (o Options) validate() error {
	if o.Routine < 1 || o.Urgent < 1 || o.Memory.Sign() < 1 || o.Cache.Sign() < 1 || o.StartTimeout <= 0 || o.StoreTimeout <= 0 {
		return errors.New("--max-movers, --max-urgent-movers, --mover-memory, --mover-cache, --mover-start-timeout and --gate-store-timeout must be above zero")
	}
	if parsed, err := url.Parse(o.BrokerURL); o.BrokerURL != "" && (err != nil || parsed.Scheme != "https" || parsed.Host == "") {
		return fmt.Errorf("--gate-url is %q: give https://HOST:PORT", o.BrokerURL)
	}
	return nil
}

// brokerURL defaults to this process's own address, because a Service would also route to
// replicas that are not the leader. It is empty if the address is unknown.
func (o Options) brokerURL(bound *net.TCPAddr, podIP string) string {
	switch {
	case o.BrokerURL != "":
		return strings.TrimSuffix(o.BrokerURL, "/")
	case !bound.IP.IsUnspecified():
		return "https://" + bound.String()
	case podIP != "":
		return "https://" + net.JoinHostPort(podIP, strconv.Itoa(bound.Port))
	}
	return ""
}
