package stacks

import (
	"fmt"
	"slices"
	"time"

	cw "github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/topology"
)

const (
	graphsPerRow = 3
	gridWidth    = 24
)

func newDashboard(stack constructs.Construct, s stage.Settings) {
	m := stageMetrics{s}
	each := func(functions []topology.Function, name, statistic string) []cw.IMetric {
		var lines []cw.IMetric
		for _, f := range functions {
			lines = append(lines, line(m.function(f.Name, name, statistic), f.Name))
		}
		return lines
	}
	// Tenants are found by search, so that adding one does not change the dashboard.
	byTenant := func(name port.Metric, statistic string) []cw.IMetric {
		return worst(fmt.Sprintf(`{%s,%s,%s} %[2]s="%[4]s" MetricName="%[5]s"`,
			names.MetricNamespace, names.DimensionStage, names.DimensionTenant, s.Name, name), statistic)
	}
	byQueue := func(words, name string) []cw.IMetric {
		return worst(fmt.Sprintf(`{AWS/SQS,QueueName} sluice %s %s MetricName="%s"`, s.Name, words, name), maximum)
	}

	graphs := []cw.IWidget{
		graph("Transfers a minute", lines(m.custom(port.Accepted, sum), m.custom(port.Finished, sum))),
		graph("Oldest unfinished transfer (s)", lines(m.custom(port.OldestUnfinished, maximum))),
		graph("Needing a person", lines(m.custom(port.Stalled, sum), m.custom(port.Contradictions, sum),
			m.custom(port.Quarantined, sum), m.custom(port.DeadLettered, sum))),

		graph("API requests", lines(m.api("Count", sum), m.api("4XXError", sum), m.api("5XXError", sum))),
		graph("API latency (ms)", []cw.IMetric{line(m.api("Latency", "p50"), "p50"), line(m.api("Latency", "p99"), "p99")}),
		graph("Stream lag (ms)", each(topology.With(topology.OnStream), "IteratorAge", maximum)),

		graph("Largest backlogs", byTenant(port.Backlog, maximum)),
		graph("Oldest commands (s)", byQueue("NOT dead", "ApproximateAgeOfOldestMessage")),
		graph("Dead letters", byQueue("dead", "ApproximateNumberOfMessagesVisible")),

		graph("Errors", append(each(topology.Functions, "Errors", sum), lines(m.custom(port.Errors, sum))...)),
		graph("Throttling", lines(m.custom(port.Throttled, sum), accountMetric("Throttles", sum),
			m.stream("WriteProvisionedThroughputExceeded"), m.table("ReadThrottleEvents"), m.table("WriteThrottleEvents"))),
		graph("Lambda concurrency", lines(accountMetric("ConcurrentExecutions", maximum))),

		graph("Steps' duration, p99 (ms)", each(topology.With(topology.OnQueue), "Duration", "p99")),
		graph("Table units a minute", lines(m.table("ConsumedReadCapacityUnits"), m.table("ConsumedWriteCapacityUnits"))),
		graph("Age of the sanctions lists (s)", lines(m.custom(port.ListAge, maximum))),
	}
	rows := []*[]cw.IWidget{}
	for row := range slices.Chunk(graphs, graphsPerRow) {
		rows = append(rows, &row)
	}
	// Dashboards' names are shared by all of an account's regions.
	cw.NewDashboard(stack, str("Dashboard"), &cw.DashboardProps{DashboardName: str(s.Name.Prefix() + region()), Widgets: &rows})
}

func graph(title string, lines []cw.IMetric) cw.IWidget {
	return cw.NewGraphWidget(&cw.GraphWidgetProps{Title: &title, Left: &lines, Width: num(gridWidth / graphsPerRow)})
}

func lines(metrics ...metric) []cw.IMetric {
	all := make([]cw.IMetric, len(metrics))
	for i, m := range metrics {
		all[i] = line(m, m.name)
	}
	return all
}

func line(m metric, label string) cw.IMetric {
	props := &cw.MetricProps{Namespace: &m.namespace, MetricName: &m.name, Statistic: &m.statistic, Label: &label, Period: duration(time.Minute)}
	if m.dimension != "" {
		props.DimensionsMap = &map[string]*string{m.dimension: &m.value}
	}
	return cw.NewMetric(props)
}

// worst draws the ten highest series that a search finds.
func worst(search, statistic string) []cw.IMetric {
	return []cw.IMetric{cw.NewMathExpression(&cw.MathExpressionProps{
		Expression: str(fmt.Sprintf("SORT(SEARCH('%s', '%s', 60), MAX, DESC, 10)", search, statistic)),
		Label:      str(""),
	})}
}
