package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"sync"
	"time"

	"sluice/shared/codec"
)

// material is a key in the clear. Rotation adds a generation; the tag key stays, so that old tags still match.
type material struct {
	Generations [][]byte `msgpack:"g"`
	TagKey      []byte   `msgpack:"t"`
}

func newMaterial() material { return material{[][]byte{randomKey()}, randomKey()} }

func randomKey() []byte {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // documented never to fail
	return key
}

// Key seals and tags one owner's data, with AES-256-GCM and HMAC-SHA-256.
type Key struct {
	material
	ciphers []cipher.AEAD
	expires time.Time

	tagging sync.Mutex
	mac     hash.Hash // kept, since keying one costs more than using it
}

func newKey(m material, expires time.Time) (*Key, error) {
	key := &Key{material: m, expires: expires}
	for _, secret := range m.Generations {
		aead, err := NewCipher(secret)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
		}
		key.ciphers = append(key.ciphers, aead)
	}
	return key, nil
}

// NewCipher is AES-GCM with a random nonce carried in the output.
func NewCipher(secret []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Seal encodes and encrypts a value. The label binds it to its place, so that it cannot be moved to another.
func (k *Key) Seal(label string, value any) []byte {
	generation := len(k.ciphers) - 1
	aead, plain := k.ciphers[generation], codec.Encode(value)
	out := make([]byte, 0, binary.MaxVarintLen16+len(plain)+aead.Overhead())
	return aead.Seal(binary.AppendUvarint(out, uint64(generation)), nil, plain, []byte(label))
}

func (k *Key) knows(sealed []byte) bool {
	generation, n := binary.Uvarint(sealed)
	return n > 0 && generation < uint64(len(k.ciphers))
}

func (k *Key) open(label string, sealed []byte) ([]byte, error) {
	if !k.knows(sealed) {
		return nil, ErrUnreadable
	}
	generation, n := binary.Uvarint(sealed)
	plain, err := k.ciphers[generation].Open(nil, nil, sealed[n:], []byte(label))
	if err != nil {
		return nil, ErrUnreadable
	}
	return plain, nil
}

// Tag is a keyed hash, never zero, by which equal values are found without being stored.
func (k *Key) Tag(parts ...string) uint64 {
	text := make([]byte, 0, 64)
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	k.tagging.Lock()
	defer k.tagging.Unlock()
	if k.mac == nil {
		k.mac = hmac.New(sha256.New, k.TagKey)
	}
	k.mac.Reset()
	k.mac.Write(text)
	return binary.BigEndian.Uint64(k.mac.Sum(text[:0])) | 1
}
