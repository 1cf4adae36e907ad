package rewrite

import (
	"maps"
	"strings"
)

// fields is a part of a decoded object. Reading or deleting in a nil one is harmless.
type fields = map[string]any

// all returns the maps at a dotted path, going through every element of the lists on the way.
func all(value any, path string) []fields {
	switch value := value.(type) {
	case []any:
		var found []fields
		for _, element := range value {
			found = append(found, all(element, path)...)
		}
		return found
	case fields:
		if path == "" {
			return []fields{value}
		}
		key, rest, _ := strings.Cut(path, ".")
		return all(value[key], rest)
	default:
		return nil
	}
}

// at returns the first map at a path, or nil.
func at(from fields, path string) fields {
	if found := all(from, path); len(found) > 0 {
		return found[0]
	}
	return nil
}

func text(from fields, key string) string {
	value, _ := from[key].(string)
	return value
}

func drop(from fields, keys ...string) {
	for _, key := range keys {
		delete(from, key)
	}
}

// dropKeys deletes from the map under key, and the map itself once it is empty.
func dropKeys(parent fields, key string, unwanted func(string) bool) {
	entries, _ := parent[key].(fields)
	if maps.DeleteFunc(entries, func(key string, _ any) bool { return unwanted(key) }); len(entries) == 0 {
		delete(parent, key)
	}
}

// dropElements deletes from the list under key, and the list itself once it is empty.
func dropElements[T any](parent fields, key string, unwanted func(T) bool) {
	list, _ := parent[key].([]any)
	var kept []any
	for _, element := range list {
		if typed, fits := element.(T); !fits || !unwanted(typed) {
			kept = append(kept, element)
		}
	}
	if delete(parent, key); len(kept) > 0 {
		parent[key] = kept
	}
}
