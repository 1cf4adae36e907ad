package kube

import (
	"context"
	"errors"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	// A list begins with a small page, since its objects may be large, and then aims at pageBytes.
	smallPage, largePage = 32, 500
	pageBytes            = 4 << 20
	// listsAhead hides the latency of the many lists that are empty.
	listsAhead = 6
)

// Query asks for one kind's objects, in one namespace or in all.
type Query struct {
	Kind      Kind
	Namespace string
	Labels    string
}

// Page is a part of a query's answer. One with an error is the query's last.
type Page struct {
	Query
	Objects []*unstructured.Unstructured
	Err     error
}

// List calls visit for the pages of all the queries in order, and prefetches a few. It stops when visit fails.
func (c *Client) List(ctx context.Context, queries []Query, visit func(Page) error) error {
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lists := make(chan chan Page, listsAhead)
	readers.Go(func() {
		defer close(lists)
		for _, query := range queries {
			pages := make(chan Page)
			if !send(ctx, lists, pages) {
				return
			}
			readers.Go(func() { c.read(ctx, query, pages) })
		}
	})
	for pages := range lists {
		for page := range pages {
			if err := visit(page); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

func (c *Client) read(ctx context.Context, query Query, pages chan<- Page) {
	defer close(pages)
	for limit, token := smallPage, ""; ; {
		request := query.Kind.at(c.rest.Get(), query.Namespace).Param("limit", strconv.Itoa(limit))
		if query.Labels != "" {
			request.Param("labelSelector", query.Labels)
		}
		if token != "" {
			request.Param("continue", token)
		}
		var list struct {
			Metadata metav1.ListMeta  `json:"metadata"`
			Items    []map[string]any `json:"items"`
		}
		size, err := decode(request.Do(ctx), &list)
		if renewed := continueToken(err); renewed != "" && renewed != token {
			token = renewed
			continue
		}
		page := Page{Query: query, Err: err}
		for _, item := range list.Items {
			object := &unstructured.Unstructured{Object: item}
			object.SetGroupVersionKind(query.Kind.GroupVersionKind)
			page.Objects = append(page.Objects, object)
		}
		if token = list.Metadata.Continue; !send(ctx, pages, page) || err != nil || token == "" {
			return
		}
		if len(list.Items) > 0 {
			limit = min(largePage, max(1, pageBytes*len(list.Items)/size))
		}
	}
}

// continueToken returns the token with which a list can continue at a later revision, after its own was compacted.
func continueToken(err error) string {
	var status *apierrors.StatusError
	if errors.As(err, &status) && apierrors.IsResourceExpired(err) {
		return status.ErrStatus.Continue
	}
	return ""
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
