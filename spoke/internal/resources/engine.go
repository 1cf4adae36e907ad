package resources

import (
	"io"

	"k8s.io/client-go/rest"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
)

// Engine captures and restores the objects of one cluster. It is safe for concurrent use.
// It needs get and list on every kind, and to restore also create, patch, bind and escalate.
type Engine struct {
	client *kube.Client
}

// New makes an engine, without calling the cluster.
func New(config *rest.Config) (*Engine, error) {
	client, err := kube.New(config)
	if err != nil {
		return nil, err
	}
	return &Engine{client}, nil
}

// Walk calls visit for each item of an archive. Only a nil error proves that the archive was complete.
func Walk(in io.Reader, visit func(Item)) error {
	_, err := archive.Walk(in, func(header archive.Header) { visit(header.Item) })
	return err
}
