// Package capacity sizes and prices a deployment on AWS, from the figures that tests/meter counts.
package capacity

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/goccy/go-yaml"
)

// Item is something that AWS bills. Its value is a key of the price table.
type Item string

// What a transfer uses.
const (
	APIRequests      Item = "api_requests"
	FirewallRequests Item = "firewall_requests"
	WriteUnits       Item = "write_units"
	IndexWriteUnits  Item = "index_write_units"
	ReadUnits        Item = "read_units"
	TableStorage     Item = "table_storage"
	StreamIn         Item = "stream_in"
	StreamOut        Item = "stream_out"
	StreamFanOut     Item = "stream_fan_out"
	StreamRetention  Item = "stream_retention"
	QueueRequests    Item = "queue_requests"
	LambdaRequests   Item = "lambda_requests"
	LambdaTime       Item = "lambda_time"
	Logs             Item = "logs"
	KeyRequests      Item = "key_requests"
	SettingsReads    Item = "settings_reads"
	ObjectWrites     Item = "object_writes"
	ObjectReads      Item = "object_reads"
	ObjectStorage    Item = "object_storage"
	EndpointTraffic  Item = "endpoint_traffic"
	NATTraffic       Item = "nat_traffic"
	InternetTraffic  Item = "internet_traffic"
)

// What a deployment has.
const (
	shard          Item = "shard"
	streamPutUnits Item = "stream_put_units"
	shardFanOut    Item = "shard_fan_out"
	writeCapacity  Item = "write_capacity"
	readCapacity   Item = "read_capacity"
	stream         Item = "stream"
	key            Item = "key"
	alarm          Item = "alarm"
	customMetric   Item = "custom_metric"
	dashboard      Item = "dashboard"
	firewall       Item = "firewall"
	natGateway     Item = "nat_gateway"
	endpoint       Item = "endpoint"
	smallDAX       Item = "dax.t3.small"
	largeDAX       Item = "dax.r5.large"

	stateTransitions Item = "state_transitions"
)

const (
	million = 1e6
	// GB is AWS's gigabyte.
	GB = 1 << 30

	hoursAMonth   = 730
	secondsAMonth = hoursAMonth * 3600
)

// measure says how an item is counted.
type measure struct {
	title string
	per   float64 // what is counted, for one of the price: an hourly price is counted in months
}

const hourly = 1.0 / hoursAMonth

var measures = map[Item]measure{
	APIRequests:      {"API Gateway requests", million},
	FirewallRequests: {"Firewall requests", million},
	WriteUnits:       {"DynamoDB write units", million},
	IndexWriteUnits:  {"DynamoDB index write units", million},
	ReadUnits:        {"DynamoDB read units", million},
	TableStorage:     {"DynamoDB bytes, kept a month", GB},
	StreamIn:         {"Kinesis bytes in", GB},
	StreamOut:        {"Kinesis bytes polled", GB},
	StreamFanOut:     {"Kinesis bytes fanned out", GB},
	StreamRetention:  {"Kinesis bytes, kept a week", GB * hoursAMonth / (6 * 24.0)}, // the first day is free
	QueueRequests:    {"SQS requests", million},
	LambdaRequests:   {"Lambda requests", million},
	LambdaTime:       {"Lambda GB-seconds", 1},
	Logs:             {"Log and metric bytes", GB},
	KeyRequests:      {"KMS requests", million},
	SettingsReads:    {"SSM parameter reads", million},
	ObjectWrites:     {"S3 writes", million},
	ObjectReads:      {"S3 reads", million},
	ObjectStorage:    {"S3 bytes, kept a month", GB},
	EndpointTraffic:  {"VPC endpoint bytes", GB},
	NATTraffic:       {"NAT bytes", GB},
	InternetTraffic:  {"Internet bytes out", GB},

	shard:          {"Kinesis shards", hourly},
	streamPutUnits: {"Kinesis put units", million},
	shardFanOut:    {"Kinesis bytes fanned out", GB},
	writeCapacity:  {"DynamoDB write capacity", hourly},
	readCapacity:   {"DynamoDB read capacity", hourly},
	stream:         {"On-demand stream", hourly},
	key:            {"KMS keys", 1},
	alarm:          {"Alarmed metrics", 1},
	customMetric:   {"Custom metrics", 1},
	dashboard:      {"Dashboard", 1},
	firewall:       {"Firewall", 1},
	natGateway:     {"NAT gateways", hourly},
	endpoint:       {"VPC endpoints, by zone", hourly},
	smallDAX:       {"DAX nodes, dax.t3.small", hourly},
	largeDAX:       {"DAX nodes, dax.r5.large", hourly},

	stateTransitions: {"Step Functions transitions", million},
}

//go:embed prices.yaml
var listPrices []byte

// Prices are in US dollars, each for the amount that prices.yaml states.
type Prices map[Item]float64

// ListPrices returns the built-in table.
func ListPrices() Prices {
	prices := Prices{}
	if err := prices.Override(listPrices); err != nil {
		panic(err) // the embedded file is wrong
	}
	return prices
}

// Override replaces the prices that a YAML table names.
func (p Prices) Override(table []byte) error {
	var changes map[string]*float64
	if err := yaml.Unmarshal(bytes.TrimPrefix(table, []byte("\ufeff")), &changes); err != nil {
		return fmt.Errorf("write each price as a line such as `write_units: 0.625`: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		price := changes[name]
		if _, known := measures[Item(name)]; !known {
			return fmt.Errorf("%q is not a price: choose from %v", name, slices.Sorted(maps.Keys(measures)))
		} else if price == nil || !(*price >= 0) || math.IsInf(*price, 0) {
			return fmt.Errorf("%s needs a price of zero or more", name)
		}
		p[Item(name)] = *price
	}
	return nil
}

// Usage counts requests, units, bytes and GB-seconds, after AWS's rounding.
type Usage map[Item]float64

// Times scales every count.
func (u Usage) Times(n float64) Usage {
	scaled := make(Usage, len(u))
	for item, count := range u {
		scaled[item] = count * n
	}
	return scaled
}

// Charge is a line of a bill.
type Charge struct {
	Item  Item    `json:"item"`
	Title string  `json:"title"`
	Count float64 `json:"count"`
	USD   float64 `json:"usd"`
}

// Bill lists charges, largest first.
type Bill struct {
	Charges []Charge `json:"charges"`
	USD     float64  `json:"usd"`
}

// Bill prices usage.
func (p Prices) Bill(usage Usage) (bill Bill) {
	for _, item := range slices.Sorted(maps.Keys(usage)) {
		if count := usage[item]; count != 0 {
			charge := Charge{item, measures[item].title, count, count / measures[item].per * p[item]}
			bill.Charges, bill.USD = append(bill.Charges, charge), bill.USD+charge.USD
		}
	}
	slices.SortStableFunc(bill.Charges, func(a, b Charge) int { return cmp.Compare(b.USD, a.USD) })
	return bill
}

// PerMillion prices a million transfers that each use this much.
func (p Prices) PerMillion(each Usage) Bill { return p.Bill(each.Times(million)) }
