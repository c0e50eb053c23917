package stacks

import (
	"sluice/infra/stage"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
)

// Statistics.
const (
	sum     = "Sum"
	maximum = "Maximum"
)

// metric is one series, as both the alarms and the dashboard name it. Its dimension may be empty.
type metric struct{ namespace, name, statistic, dimension, value string }

// stageMetrics names the series of one stage.
type stageMetrics struct{ stage.Settings }

func (m stageMetrics) custom(name port.Metric, statistic string) metric {
	return metric{names.MetricNamespace, string(name), statistic, names.DimensionStage, string(m.Name)}
}

func (m stageMetrics) function(function, name, statistic string) metric {
	return metric{"AWS/Lambda", name, statistic, "FunctionName", m.Name.Function(function)}
}

func (m stageMetrics) api(name, statistic string) metric {
	return metric{"AWS/ApiGateway", name, statistic, "ApiName", apiName(m.Settings)}
}

func (m stageMetrics) stream(name string) metric {
	return metric{"AWS/Kinesis", name, sum, "StreamName", m.Name.Stream()}
}

func (m stageMetrics) table(name string) metric {
	return metric{"AWS/DynamoDB", name, sum, "TableName", m.Name.StateTable()}
}

func queueMetric(queue, name string) metric {
	return metric{"AWS/SQS", name, maximum, "QueueName", queue}
}

// accountMetric covers every Lambda of the account, since they all draw on one quota.
func accountMetric(name, statistic string) metric {
	return metric{namespace: "AWS/Lambda", name: name, statistic: statistic}
}
