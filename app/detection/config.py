"""The tuning constants of detection. Durations are in milliseconds."""

from dataclasses import dataclass

from app.core.time import DAY, HOUR, MINUTE, WEEK, Duration


@dataclass(frozen=True)
class DetectionConfig:
    """One set of defaults serves all zones. Only `sensitivity` is a zone's own setting.

    Noise, jitter and drift are the standard deviations of `flow.scale.ResidualScale`.
    """

    sensitivity: float = 1.0
    """The flow and night flow thresholds are divided by its square root."""

    # The onset of a high or low flow
    thresholds: tuple[float, ...] = (5.0, 5.5, 5.1, 4.35, 3.8)
    """Standard deviations, by `flow.residuals.WINDOWS`. A short one has more chances a day."""
    low_flow_factors: tuple[float, ...] = (1, 1, 1.2, 1.4, 1.4)
    """On those of a low flow. A slow, slight one is a cool day, and would hide a burst."""
    spike_limit: float = 3.0
    """Jitters by which one reading may stand out from its neighbours before it is clipped."""
    share_beyond_forecast: float = 0.7
    """The share of a rise that must lie above the forecast: the end of a dip is no burst."""
    disturbance_weight: float = 0.1
    """The share of the noise's variance that grows with the squared residual before a window."""
    max_disturbance: float = 6
    """Drifts. A larger residual before a window widens the noise no further."""

    # What neighbours share
    min_neighbour_days: int = 5
    """A neighbour counts once each time of day was measured in both zones on this many days."""
    max_sharing: float = 0.8
    """At most this part of their residual is taken off, so a loss of supply to all is raised."""
    common_rise: float = 2.5
    """Standard deviations. A rise of this size in most of them is taken off in full."""
    max_neighbour_harm: float = 1.5
    """Standard deviations. Where they would add more to a residual, they are left out."""

    # Its size and its recovery
    bias_window: Duration = 2 * HOUR
    """The median residual in this time before an event is the forecast's bias, not the event."""
    bias_half_life: Duration = 6 * HOUR
    """How fast that bias is taken to fade."""
    recovery_log_odds: float = 6.0
    """The natural logarithm of the odds at which flow counts as being back."""
    recovery_divisor: float = 3
    """Flow is back below the event's size divided by this, within the three bounds that follow."""
    recovery_floor: float = 0.5
    """The lower bound, as a multiple of the shortest window's noise."""
    recovery_cap: float = 2
    """The upper bound, in drifts."""
    recovery_cap_divisor: float = 8
    """The upper bound is at least the event's size divided by this."""
    recovery_cap_share: float = 0.1
    """Of the baseline, at most this share can come from that: a season moves it no further."""
    baseline_ageing: Duration = DAY
    """The age at which an event's baseline errs by a whole drift."""
    shift_window: Duration = 6 * HOUR
    """An event becomes a level shift only when most of this last time was measured."""
    repair_window: Duration = 4 * HOUR
    """A high shift is partly repaired by as much as its median flow in this time has fallen."""
    present_window: Duration = HOUR // 2
    """An event's present size is its median excess in this time."""
    present_readings: int = 3
    """That time holds at least this many readings."""
    growth_factor: float = 1.5
    """It is raised again at this multiple of the size that it was last raised for."""
    growth_drifts: float = 4
    """It must pass that size by this many drifts."""

    # The residual scale
    residual_history: Duration = 28 * DAY
    """The scale is learned from the residuals of this many whole days."""
    min_residual_days: float = 0.5
    """Days of measured residuals, below which no flow alert is raised."""
    scale_half_life_days: float = 7
    """The age at which a residual has half the weight."""
    event_residual: float = 6
    """Median absolute residuals. What is larger was an event, and stays out of the regression."""
    clip_quantile: float = 0.9
    """Absolute residuals are clipped at a multiple of this quantile, so events count for little."""
    clip_factor: float = 1.5
    """That multiple."""
    beside_hour_weight: float = 0.5
    """The weight that the hours before and after have in an hour's standard deviation."""
    unmeasured_hour_factor: float = 2
    """An hour of the day without residuals is given this multiple of the mean one."""
    min_noise_share: float = 0.005
    """The least standard deviation, as a share of the mean flow: no meter is better."""
    shift_noise_share: float = 0.04
    """The same, as a share of a new level shift's size. It fades as a residual's weight does."""
    routine_shares: tuple[float, ...] = (0.18, 0.3, 0.3, 0.3, 0.3)
    """By window, a jump that is reached on this share of the days is routine, and no event."""
    routine_min_days: int = 5
    """It must also have been reached on this many days."""
    routine_margin: float = 1.3
    """A threshold is at least this multiple of the routine jump."""
    brief_event: Duration = 150 * MINUTE
    """An event that was over within this time counts among those jumps: no repair is so quick."""

    # The reference forecast
    recurrence_window: Duration = 3 * WEEK
    """The events of this last time are left out of it, unless they recur."""
    recurrence_interval: Duration = 8 * DAY
    """One that comes often in this time, or twice at one time of day, is demand to be learned."""
    recurrence_count: int = 5
    """How many others in that time make it come often."""
    recurrence_tolerance: Duration = HOUR
    """How far apart those times of day may be."""
    habit_window: Duration = 2 * WEEK
    """What came on two days in this time, at one time of day, raises no more alerts."""
    shift_half_life: Duration = 2 * WEEK
    """How fast a model's daily pattern takes in the steady flow of a level shift."""
    rewrite_tolerance: float = 0.2
    """A past week whose mean flow moves by this share has had its readings replaced."""
    level_quantile: float = 0.95
    """Flows are clipped at this quantile for that mean."""
    aligned_share: float = 0.9
    """A meter is aligned with the steps if more than this share of them begin with a reading."""
    aligned_readings: int = 1000
    """How many of its latest readings that is tested on."""

    # Meter faults
    silent_steps: int = 2
    """A meter is silent after this many of its steps without a reading, and the grace."""
    silence_grace: Duration = HOUR
    """Gateways send late, and in bunches."""
    stuck_check_interval: Duration = HOUR // 2
    """How often a meter is checked for being stuck."""
    stuck_tolerance: float = 0.02
    """A meter that moves by more than this share of its value is not stuck."""
    seldom_repeats: float = 0.05
    """A meter that repeats under this share of its readings may be stuck from its first repeat."""
    ordinary_tails: float = 0.01
    """A stuck value is ordinary if more than this share of the meter's flows lay on either side."""
    ordinary_history: Duration = 2 * WEEK
    """The time before it stuck that those flows are from."""
    error_code_peaks: float = 10
    """A reading of this many usual peaks that repeats to the digit is an error code, not a flow."""
    impossible_peaks: float = 100
    """So is any reading of this many, if its meter reports on change and would not repeat it."""

    # The arrival of readings
    live_within: Duration = 26 * HOUR
    """A zone goes live with a reading this recent. Until then it holds only history."""
    max_lateness: Duration = WEEK
    """Readings that come later than this are history, and raise nothing."""
    ongoing_within: Duration = 2 * HOUR
    """History that ends this near the present is searched for an event that is still going on."""
    on_change_delay: Duration = MINUTE
    """How long a change may be on its way, before silence is taken to mean "unchanged"."""
    late_change: Duration = 7 * MINUTE
    """A change that is first seen after this long came late. Rounds are up to a slot apart."""
    deliveries_kept: int = 12
    """How many of a meter's last deliveries show how late it is."""
    like_days_history: Duration = 3 * WEEK
    """The days of this last time show which change a silent meter may have missed."""
    negligible_share: float = 0.3
    """The zone's departure waits for that meter if the change is more than this share of it."""
    negligible_quantile: float = 0.75
    """The change must also pass this quantile of the zone's differences from day to day."""

    # A replay
    replay_retraining: Duration = 200 * DAY
    """It fits a new model when the history has doubled, or has grown by this much."""
    replay_updating: Duration = 2 * WEEK
    """How often it brings that model's daily pattern up to date."""
