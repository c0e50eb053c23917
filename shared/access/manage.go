package access

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"sluice/shared/codec"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// maxPeople bounds a key's Person, which every transfer that it submits carries.
const maxPeople = 4

// PersonOf is a holder's name without what could make one person look like two: case, spacing and invisible characters.
func PersonOf(holder string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.P) &&
			!unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			return r
		}
		return -1
	}, norm.NFKC.String(cases.Fold().String(norm.NFKC.String(holder))))
}

// handOver is the Person of a new key whose token by will see. The operator vouches for who people are, and so is not counted.
func handOver(by *Key, person string, roles []Role) (string, error) {
	if by.Has(Operator) {
		return person, nil
	} else if slices.Contains(roles, Review) && !by.Has(Review) {
		return "", &saga.Refusal{Why: "only the operator, or an admin who has the review role, can hand out a key with it", Forbidden: true}
	}
	names := strings.Split(person+saga.PersonSeparator+by.Person, saga.PersonSeparator)
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > maxPeople {
		return "", &saga.Refusal{Why: fmt.Sprintf("more than %d people would answer for this key: ask the operator to issue it", maxPeople)}
	}
	return strings.Join(names, saga.PersonSeparator), nil
}

// Mint issues a key at another key's request.
func Mint(ctx context.Context, s *store.Store, settings *tenant.Settings, by *Key, holder string, roles []Role) (string, *Key, error) {
	holder = strings.Join(strings.Fields(holder), " ")
	if PersonOf(holder) == "" || strings.ContainsFunc(holder, unicode.IsControl) {
		return "", nil, &payment.FieldError{Field: "holder", Problem: "name the person or system that will hold the key"}
	}
	person, err := handOver(by, PersonOf(holder), roles)
	if err != nil {
		return "", nil, err
	}
	return Issue(ctx, s, settings, Key{Holder: holder, Person: person, Roles: slices.Compact(slices.Sorted(slices.Values(roles)))})
}

// Rotate issues a key like an old one, which works until the overlap ends.
func Rotate(ctx context.Context, s *store.Store, settings *tenant.Settings, by *Key, id string, overlap time.Duration) (token string, next *Key, err error) {
	err = s.Retry(ctx, func() error {
		old, item, err := store.Load[Key](ctx, s.Table, port.Consistent, RecordKey(OwnerOf(settings), id))
		if err != nil {
			return err
		} else if old.ExpiresAt != 0 {
			return &saga.Refusal{Why: "the key has been rotated or revoked already"}
		}
		next = &Key{Holder: old.Holder, Roles: old.Roles}
		if next.Person, err = handOver(by, old.Person, old.Roles); err != nil {
			return err
		}
		var write port.Write
		token, write = next.draw(settings, s.Now())
		old.ExpiresAt = s.Now().Add(overlap)
		return s.Save(ctx, write, item.Next(codec.EncodeItem(old), port.Listing{}))
	})
	return token, next, err
}

// Revoke ends a key now. Revoking it again changes nothing.
func Revoke(ctx context.Context, s *store.Store, owner, id string) (*Key, error) {
	return store.Amend(ctx, s, RecordKey(owner, id), func(key *Key) error {
		if now := s.Now(); key.ID == "" {
			return port.ErrNotFound
		} else if key.InForce(now) {
			key.ExpiresAt = now
		}
		return nil
	})
}

// Keys yields an owner's keys, expired ones too, by id from the one that follows after.
func Keys(ctx context.Context, s *store.Store, owner, after string) iter.Seq2[*Key, error] {
	return store.Records[Key](ctx, s.Table, RecordKey(owner, "").Partition, after)
}
