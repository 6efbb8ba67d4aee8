package embedded

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/alicebob/miniredis/v2"
)

// key is one key as a snapshot holds it. Only the field of its type is set.
type key struct {
	Name, Type string
	ExpiresAt  time.Time // zero for never

	String    string
	Members   []string // of a list or a set
	Hash      map[string]string
	SortedSet map[string]float64
	Stream    []miniredis.StreamEntry
}

// export copies every live key.
func (e *engine) export() []key {
	e.atomic.Lock()
	defer e.atomic.Unlock()
	e.expire()

	db := e.redis.DB(0)
	var keys []key
	for _, name := range db.Keys() {
		k := key{Name: name, Type: db.Type(name)}
		if ttl := db.TTL(name); ttl > 0 {
			k.ExpiresAt = e.expiredAt.Add(ttl)
		}
		// A read fails only if a lone command has just removed the key.
		if k.read(db) == nil {
			// Lists, streams and sorted sets are still miniredis's own.
			e.redis.Lock()
			k.Members, k.Stream, k.SortedSet = slices.Clone(k.Members), slices.Clone(k.Stream), maps.Clone(k.SortedSet)
			e.redis.Unlock()
			keys = append(keys, k)
		}
	}
	return keys
}

func (k *key) read(db *miniredis.RedisDB) (err error) {
	switch k.Type {
	case "string":
		k.String, err = db.Get(k.Name)
	case "list":
		k.Members, err = db.List(k.Name)
	case "set":
		k.Members, err = db.Members(k.Name)
	case "zset":
		k.SortedSet, err = db.SortedSet(k.Name)
	case "stream":
		k.Stream, err = db.Stream(k.Name)
	case "hash":
		var fields []string
		fields, err = db.HKeys(k.Name)
		k.Hash = make(map[string]string, len(fields))
		for _, field := range fields {
			k.Hash[field] = db.HGet(k.Name, field)
		}
	default:
		err = miniredis.ErrKeyNotFound
	}
	return err
}

// restore fills an empty engine with the keys that have not expired.
func (e *engine) restore(keys []key) error {
	db := e.redis.DB(0)
	for _, k := range keys {
		expires, ttl := !k.ExpiresAt.IsZero(), k.ExpiresAt.Sub(e.expiredAt)
		if expires && ttl <= 0 {
			continue
		}
		if err := k.write(db); err != nil {
			return err
		}
		if expires && db.Exists(k.Name) {
			db.SetTTL(k.Name, ttl)
		}
	}
	return nil
}

func (k *key) write(db *miniredis.RedisDB) (err error) {
	switch k.Type {
	case "string":
		err = db.Set(k.Name, k.String)
	case "list":
		_, err = db.Push(k.Name, k.Members...)
	case "set":
		_, err = db.SetAdd(k.Name, k.Members...)
	case "zset":
		for member, score := range k.SortedSet {
			_, failed := db.ZAdd(k.Name, score, member)
			err = errors.Join(err, failed)
		}
	case "stream":
		for _, entry := range k.Stream {
			_, failed := db.XAdd(k.Name, entry.ID, entry.Values)
			err = errors.Join(err, failed)
		}
	case "hash":
		for field, value := range k.Hash {
			db.HSet(k.Name, field, value)
		}
	}
	return err
}
