package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/gateway"
	"sluice/shared/money"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/topology"
)

func TestPartlyFailedAppendsLoseNothing(t *testing.T) {
	story(t, nil, func(w *world, b *bank) {
		// With no sweeper, a command that was acknowledged with its outcome unlogged would strand its transfer.
		w.weather[callFails], w.aim, w.silenced[topology.Sweeper] = 1.0/3, "Append", true
		orders := w.placeMany(b, 20)
		w.await(time.Hour, "claimed", func(o *order) bool { w.redrive(); return o.stored.Claims > 0 }, orders...)
		w.weather, w.silenced[topology.Sweeper] = weather{}, false
		w.awaitStatus(24*time.Hour, saga.Settled, orders...)
	})
}

func TestLeftoversCrashesAndABadRecordChangeNoOutcome(t *testing.T) {
	script := func(w *world, b *bank) {
		w.quarantineExpected, w.silenced[topology.Orchestrator] = true, true
		orders := w.placeMany(b, 2)
		for lane := range b.settings.Lanes {
			w.must("appending", w.log.Append(context.Background(), port.Record{Key: fmt.Sprint(b.id(), "/", lane), Data: []byte("not a record")}))
		}
		orders = append(orders, w.placeMany(b, 1)...)
		w.silenced[topology.Orchestrator] = false
		w.awaitStatus(time.Hour, saga.Settled, orders...)
		names, _ := w.files.List(context.Background(), store.QuarantinePrefix+topology.Orchestrator, "", 10)
		w.require(len(names) == 1, "quarantined: %v", names)
	}
	consumers := []string{topology.Orchestrator, topology.Statistics}
	atEveryOccasion(t, crash, consumers, script)
	atEveryOccasion(t, callFails, consumers, script)
}

func TestAPoisonCommandIsDeadLetteredAlone(t *testing.T) {
	story(t, nil, func(w *world, b *bank) {
		w.silenced[topology.Balance], w.silenced[topology.Sweeper] = true, true
		orders := w.placeMany(b, 9)
		w.await(time.Minute, "checked", func(o *order) bool { return o.stored.Stage == saga.StageHolding }, orders...)
		w.sleep(time.Second)
		poison := event.Frame{Kind: event.KindCommand, Body: []byte{0xc1}}
		frames := []event.Frame{poison}
		for _, o := range orders {
			frames = append(frames, event.NewFrame(event.KindCommand, &event.Command{Transfer: o.id, Round: o.stored.Round}))
		}
		w.silenced[topology.Balance] = false
		queue := port.Queue{Owner: b.id(), Function: topology.Balance}
		w.must("sending", w.send(context.Background(), port.Message{Queue: queue, Group: "g", DedupID: "d", Body: event.Encode(b.id(), frames...)}))
		w.awaitStatus(10*time.Second, saga.Settled, orders...) // long before their first commands come back
		letters, _ := w.queues.Dead(queue, 10)
		w.require(len(letters) == 1 && slices.Equal(letters[0].Body, event.Encode(b.id(), poison)), "dead letters: %v", letters)
		w.expect(w.insist(b.as(0), "POST /v1/queues/balance/dead-letters/discard", object{"all": true}), http.StatusOK)
	})
}

func TestATrappedCommandCompletesAfterARedrive(t *testing.T) {
	for _, step := range []string{topology.Limits, topology.Balance, topology.Gateway} {
		story(t, nil, func(w *world, b *bank) {
			w.silenced[step] = true
			orders := w.placeMany(b, 1)
			w.await(48*time.Hour, "trapped", func(o *order) bool { return o.status() == saga.Stalled && w.underway == 0 }, orders...)
			w.require(w.deadLetters() > 0, "%s has no dead letter", step)
			w.silenced[step] = false
			w.redrive()
			w.awaitStatus(time.Minute, saga.Settled, orders...)
		})
	}
}

func TestAResentCommandIsNotTakenForARepeat(t *testing.T) {
	for _, step := range []string{topology.Fraud, topology.Balance, topology.Gateway} {
		story(t, nil, func(w *world, b *bank) {
			lost := &trap{fault: deliveryDropped, functions: []string{step}}
			w.trap = lost
			w.awaitStatus(port.DedupWindow-time.Minute, saga.Settled, w.placeMany(b, 1)...)
			w.require(lost.spares < 0, "no command of %s was lost", step)
		})
	}
}

func TestEqualTransfersUnderDifferentKeysBothPay(t *testing.T) {
	story(t, nil, func(w *world, b *bank) {
		first, second := w.newOrder(b, 1999), w.newOrder(b, 1999)
		second.Request = first.Request
		w.place(first)
		w.place(second)
		w.awaitStatus(time.Minute, saga.Settled, first, second)
	})
}

func TestAFloodMakesNoDeadLettersAndSparesItsNeighbour(t *testing.T) {
	story(t, nil, func(w *world, b *bank) {
		w.weather[invocationThrottled] = 0.1
		flood := w.placeMany(b, 150)
		w.weather = weather{}
		w.awaitStatus(time.Second, saga.Settled, w.placeMany(w.otherBank(b), 1)...)
		w.require(slices.ContainsFunc(flood, func(o *order) bool { return o.status() != saga.Settled }), "the flood was over already")
		w.weather[invocationThrottled] = 0.1
		w.awaitStatus(time.Hour, saga.Settled, flood...)
		w.require(w.deadLetters() == 0, "%d dead letters", w.deadLetters())
	})
}

func TestAStreamThatFallsBehindStallsNothing(t *testing.T) {
	w := story(t, nil, func(w *world, b *bank) {
		var orders []*order
		for ; w.streamLag < 15*time.Minute; w.streamLag += 5 * time.Second {
			orders = append(orders, w.placeMany(b, 1)...)
			w.sleep(5 * time.Second)
		}
		w.awaitStatus(24*time.Hour, saga.Settled, orders...)
		w.streamLag = 0
	})
	if w.reached[stallMark(saga.CauseSilent)] {
		t.Error("a transfer used up its attempts while it waited in the log")
	}
}

func TestAnAccountOpenedDuringTheChecksEscapesNone(t *testing.T) {
	outsideFraud := func(b *bank) { b.connectCheck(saga.Fraud, true, time.Hour) }
	for _, first := range []saga.Step{saga.Limits, saga.Sanctions, saga.Fraud} {
		story(t, outsideFraud, func(w *world, b *bank) {
			for step := range saga.Step(saga.NumChecks) {
				w.silenced[step.String()] = step != first
			}
			o := w.newOrder(b, 1999)
			o.Account = "late"
			w.place(o)
			w.await(10*time.Second, "checked", func(o *order) bool { return o.stored.Checked() }, o)
			w.expect(w.insist(b.as(0), "POST /v1/accounts", object{"id": o.Account, "name": cleanName, "currency": currency}), http.StatusCreated)
			w.move(b, o.Account, opening)
			clear(w.silenced)
			w.awaitStatus(time.Hour, saga.Rejected, o)
			w.require(o.stored.Reason.Code == saga.CodeNotEntitled, "%s refused it with %v", first, o.stored.Reason)
		})
	}
}

func TestAWriteWhoseReplyIsLostIsMadeOnce(t *testing.T) {
	for _, f := range []fault{replyLost, falseConflict} {
		// Placing allows no answer but 202, and the auditor no second hold.
		atEveryOccasion(t, f, nil, func(w *world, b *bank) { w.awaitStatus(time.Hour, saga.Settled, w.placeMany(b, 1)...) })
	}
}

func TestStaleAndDeadCachesChangeNoBalance(t *testing.T) {
	run := func(stale, dead float64) string {
		return story(t, nil, func(w *world, b *bank) {
			w.weather[staleCache], w.weather[deadCache] = stale, dead
			w.setControl(b, "paused", true)
			w.setControl(b, "paused", false)
			w.awaitStatus(time.Hour, saga.Settled, w.placeMany(b, 10)...)
		}).outcome()
	}
	if clean, stale, dead := run(0, 0), run(1, 0), run(0, 1); stale != clean || dead != clean {
		t.Errorf("with a sound cache: %s; stale: %s; dead: %s", clean, stale, dead)
	}
}

func TestARetriedRequestIsPaidOnce(t *testing.T) {
	story(t, nil, func(w *world, b *bank) {
		o := w.newOrder(b, 1999)
		for w.weather[replyLost], w.aim = 1, "reply"; o.stored == nil; {
			w.require(!w.submit(o).definite(), "the reply was not lost")
		}
		w.weather = weather{}
		w.require(w.submit(o).replayed && !isFinal(o.status()), "a repeat during the saga was not answered as one")
		w.awaitStatus(time.Minute, saga.Settled, o)
		w.sleep(48 * time.Hour)
		w.require(w.submit(o).replayed && o.shown == saga.Settled, "a repeat after the saga was not answered as one")
	})
}

func TestAPaymentThatTimedOutIsNeverSentAgain(t *testing.T) {
	for away, ends := range map[time.Duration]saga.Status{time.Hour: saga.Settled, 48 * time.Hour: saga.Stalled} {
		story(t, nil, func(w *world, b *bank) {
			b.outages["gateway"] = mute
			o := w.placeMany(b, 1)[0]
			w.awaitStatus(time.Hour, saga.Stalled, o)
			w.require(o.atGateway() == "settled" && o.stored.Funds == saga.Held, "it is not paid and held")
			w.sleep(away) // past the queues' memory, or the gateway's too
			b.outages["gateway"] = up
			w.silenced[topology.Gateway] = true
			w.expect(w.act(o, 0, "POST", "/replay", nil), http.StatusAccepted)
			w.await(12*time.Hour, "dead-lettered", func(*order) bool { return w.deadLetters() > 0 && w.underway == 0 }, o)
			w.silenced[topology.Gateway] = false
			w.redrive()
			w.act(o, 0, "POST", "/replay", nil)
			w.sleep(time.Hour)
			w.require(o.status() == ends && o.stored.Claims == 1, "it is %s after %d claims", o.status(), o.stored.Claims)
		})
	}
}

func (w *world) allowanceUsed(b *bank) int64 {
	limits := listAll[struct {
		Left int64 `json:"monthly_remaining"`
	}](w, b.as(0), "/v1/accounts/"+accounts[0]+"/allowance")
	return b.monthly - limits[0].Left
}

func TestASilentStepStallsInPlainSightAndKeepsTheHold(t *testing.T) {
	stallAt := func(w *world, b *bank, step string) *order {
		w.sleep(2 * time.Hour) // past the month's end
		w.silenced[step] = true
		o := w.placeMany(b, 1)[0]
		w.awaitStatus(24*time.Hour, saga.Stalled, o)
		w.sleep(time.Minute)
		w.auditWaiting([]*order{o})
		w.silenced[step] = false
		return o
	}
	t.Run("a cancel before payment releases hold and limit once", func(t *testing.T) {
		story(t, nil, func(w *world, b *bank) {
			o := stallAt(w, b, topology.Gateway)
			w.require(o.stored.Funds == saga.Held && w.allowanceUsed(b) == o.Amount, "it lost its hold")
			for range 2 {
				w.require(w.cancel(o).ok() && w.allowanceUsed(b) == 0, "the cancel did not give the allowance back once")
			}
		})
	})
	t.Run("after payment was sent the gateway is asked first", func(t *testing.T) {
		story(t, nil, func(w *world, b *bank) {
			b.outages["gateway"] = mute
			o := w.placeMany(b, 1)[0]
			w.awaitStatus(time.Hour, saga.Stalled, o)
			w.require(w.cancel(o).status == http.StatusConflict, "a cancel was not refused")
			b.outages["gateway"] = up
			w.sleep(time.Minute) // for the breaker
			w.expect(w.act(o, 0, "POST", "/resolve", object{"outcome": "rejected", "note": "a guess"}), http.StatusOK)
			w.awaitStatus(time.Hour, saga.Settled, o)
		})
	})
	t.Run("a late hold leaves nothing reserved", func(t *testing.T) {
		story(t, nil, func(w *world, b *bank) {
			o := stallAt(w, b, topology.Balance)
			w.require(w.cancel(o).ok(), "the cancel was refused")
			w.redrive()
			w.awaitRest()
			w.require(o.stored.Funds == saga.Untouched && w.allowanceUsed(b) == 0, "something is reserved")
		})
	})
	t.Run("a capture at the bank's ledger", func(t *testing.T) {
		story(t, (*bank).connectLedger, func(w *world, b *bank) {
			o := w.newOrder(b, 1999)
			o.fate.pendingFor = time.Minute
			w.place(o)
			w.awaitStatus(10*time.Second, saga.Submitted, o)
			w.silenced[topology.Balance] = true
			w.awaitStatus(24*time.Hour, saga.Stalled, o)
			w.auditWaiting([]*order{o})
			w.require(o.stored.Funds == saga.Held && w.cancel(o).status == http.StatusConflict, "it lost its hold, or could be cancelled")
		})
	})
}

// The table, DynamoDB's included, holds the msgpack as opaque bytes.
func TestAmountsSurviveExactlyOrAreRefused(t *testing.T) {
	for want := int64(1); want <= 10_000; want++ {
		var request payment.Request
		var stored saga.Transfer
		var received struct{ Amount json.Number }
		err := json.Unmarshal(fmt.Appendf(nil, `{"amount": %d}`, want), &request)
		err = cmp.Or(err, codec.DecodeItem(codec.EncodeItem(&saga.Transfer{Amount: request.Amount}), &stored))
		_, body, encodeErr := gateway.JSON{}.Encode(gateway.Payment{Order: &payment.Order{Request: payment.RequestOf(&stored, payment.Details{})}})
		if err = cmp.Or(err, encodeErr, json.Unmarshal(body, &received)); err != nil || received.Amount.String() != fmt.Sprint(want) {
			t.Fatalf("%d reaches the gateway as %s, with %v", want, received.Amount, err)
		}
	}
	unlimited := func(b *bank) { b.perTransfer, b.daily, b.monthly = money.MaxAmount, money.MaxAmount, money.MaxAmount }
	story(t, unlimited, func(w *world, b *bank) {
		w.move(b, accounts[0], money.MaxAmount-opening)
		largest := w.newOrder(b, money.MaxAmount)
		w.place(largest)
		w.awaitStatus(time.Minute, saga.Settled, largest)
		for _, amount := range []string{"9007199254740992", "9007199254740993", "9223372036854775808", "19.99"} {
			request := object{"account": accounts[0], "amount": json.Number(amount), "currency": currency, "channel": "api", "rail": "instant", "payee": largest.Payee}
			w.expect(w.insist(b.as(0).keyed(amount), "POST /v1/transfers", request), http.StatusBadRequest, http.StatusUnprocessableEntity)
		}
	})
}
