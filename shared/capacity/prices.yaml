# US dollars at us-east-1 list prices: first tier, no free tier. They are second-hand, and those marked * were not
# checked against a source. Copy the lines to change into a file of your own, and pass it as `sluice plan --prices FILE`.

# Charges that grow with use.
api_requests: 3.50          # a million
firewall_requests: 0.60     # a million *
write_units: 0.625          # a million, on demand
index_write_units: 0.625    # a million, on demand
read_units: 0.125           # a million, on demand
table_storage: 0.45         # a GB-month: 0.25, and 0.20 for point-in-time recovery
stream_in: 0.08             # a GB, on demand
stream_out: 0.04            # a GB, on demand
stream_fan_out: 0.05        # a GB, on demand
stream_retention: 0.10      # a GB-month, on demand
queue_requests: 0.50        # a million, FIFO
lambda_requests: 0.20       # a million
lambda_time: 0.0000133334   # a GB-second, arm64
logs: 0.53                  # a GB: 0.50, and 0.03 for its first month
key_requests: 3.00          # a million
settings_reads: 5.00        # a million, once past 40 a second *
object_writes: 5.00         # a million *
object_reads: 0.40          # a million *
object_storage: 0.023       # a GB-month *
endpoint_traffic: 0.01      # a GB
nat_traffic: 0.045          # a GB
internet_traffic: 0.09      # a GB sent *

# Provisioned capacity, in place of the on-demand prices above.
shard: 0.05                 # an hour: 0.015, with 0.015 for fan-out and 0.02 for a week's retention
stream_put_units: 0.014     # a million
shard_fan_out: 0.013        # a GB
write_capacity: 0.00065     # an hour *
read_capacity: 0.00013      # an hour *

# Charges that do not grow with use.
stream: 0.04                # an hour, on demand
key: 1.00                   # a month
alarm: 0.10                 # a month, for each metric
custom_metric: 0.30         # a month
dashboard: 3.00             # a month *
firewall: 8.00              # a month: 5, and 1 for each of three rule groups *
nat_gateway: 0.05           # an hour: 0.045, and 0.005 * for its address
endpoint: 0.01              # an hour, in each zone
dax.t3.small: 0.04          # an hour
dax.r5.large: 0.27          # an hour

# For comparison.
state_transitions: 25.00    # a million, Step Functions Standard
