"""The forecaster's tuning constants. One set of defaults serves all zones."""

from dataclasses import dataclass, field

from app.core.time import HOUR, MINUTE, Duration

_LEAD_DECAY_HOURS: dict[str, float] = {
    "last 20 minutes": 1,
    "last hour": 3,
    "last 8 hours": 24,
    "last day": 96,
    "usual residual of the last hour": 3,
    "this time today": 72,
    "analogs": 48,
    "analogs' last step": 2,
    "lasting rise": 240,
    "lasting fall": 240,
}
_LEAD_ONSET_HOURS: dict[str, float] = {
    **dict.fromkeys(["last day", "lasting rise", "lasting fall"], 2),
    **dict.fromkeys(["temperature", "rain", "wet soil"], 6),
    "long-run level": 72,
}
_REGRESSOR_GAINS = {
    "intercept": 0.3,
    "all-days profile": 0.3,
    "last change": 2,
    "bridge profile": 3,
}


@dataclass(frozen=True)
class ForecastConfig:
    """Hyperparameters, stored with each model. Vary one with `dataclasses.replace`.

    A "scale" is the residual scale: the mean absolute residual at that time of day. A stored
    model has the default of any field that it lacks.
    """

    # The seasonal profile
    profile_half_life: float = 30
    """Days after which a day counts half towards the profile."""
    profile_clip: float = 5
    """How far a flow may pull the profile, in its day's median absolute residuals."""
    profile_clip_after: float = 1.5
    """Days' worth of flows that a time of day needs in the profile before that clip applies."""
    profile_shift_threshold: float = 4
    """Mean absolute residuals, beyond which two weeks that agree replace the profile."""
    pooling_weights: tuple[float, float, float] = (0.01, 0.15, 0.5)
    """A day's weight in another's profile, against 1 within a day class: across classes, between
    Saturday and Sunday, and of a holiday for Sunday."""
    same_day_type_weights: tuple[float, float] = (1, 30)
    """Extra weight of a day of the very same type: in the main and in the weekday variant."""
    profile_smoothing: tuple[Duration, float] = (20 * MINUTE, 0.7)
    """The width of the profile's moving mean, and its share against the unsmoothed profile."""
    smooth_variant_widths: tuple[Duration, Duration] = (45 * MINUTE, 90 * MINUTE)
    """Of the two moving means that are averaged into the smooth variant."""

    # The level
    level_half_life: float = 4
    """Days after which a day counts half towards the level, and towards the usual weather."""
    long_run_half_life: float = 45
    """The same for the long-run level, to which the level may return."""
    level_hour_clip: float = 3
    """How far one hour may pull its day's level, in mean absolute hourly residuals."""
    level_day_clip: float = 6
    """How far one day may pull the zone's level, in median changes from day to day."""
    level_least_hours: float = 12
    """A day needs more known hours than this to show a shift of level."""
    level_shift_days: int = 3
    """Days that must agree before a shift of level is believed in full."""
    level_trust_power: float = 4
    """The power of its distance by which an older day beyond that clip loses trust."""

    # Residuals
    scale_half_life: float = 10
    """Days after which a residual counts half towards the scale."""
    scale_smoothing: Duration = 2 * HOUR
    """The width of the scale's moving mean over the day."""
    scale_prior_share: float = 0.03
    """The residual that is supposed of one day until real ones are known, as a share of flow."""
    scale_prior_days: float = 3
    """For how many days the whole day's scale counts, beside that of one time of day."""
    scale_least_days: float = 0.2
    """The floor on the scale's degrees of freedom, in days."""
    event_threshold: float = 5
    """A typical day's mean absolute residuals, beyond which one that comes once is an event."""
    timed_draw_threshold: float = 2
    """Scales, beyond which a residual that comes weekly is a draw on a timer."""
    residual_clip: float = 3
    """Scales: the most of a residual that is carried into later days."""
    least_reverse_share: float = 0.01
    """The last week's reverse volume over its forward one, above which reverse flow is forecast."""

    # Regressors and gating inputs
    disabled_regressors: tuple[str, ...] = ()
    """Names of regressors to hold at zero. Random draws stay the same, so runs can be paired."""
    regressor_gains: dict[str, float] = field(default_factory=_REGRESSOR_GAINS.copy)
    """Factors. A smaller regressor needs a larger weight, and so is shrunk more by the decay."""
    lead_decay_hours: dict[str, float] = field(default_factory=_LEAD_DECAY_HOURS.copy)
    """The lead at which each regressor of the latest residuals has fallen to 1/e."""
    last_step_decay: float = 2
    """The same for the last step's residual and its change, in steps."""
    lead_onset_hours: dict[str, float] = field(default_factory=_LEAD_ONSET_HOURS.copy)
    """The lead at which each slow regressor has risen to 1 - 1/e. Before that, its effect is
    already in the latest residuals, and would count twice."""
    largest_swing: float = 2
    """Scales from the long-run level, beyond which the level has more likely stepped."""
    usual_residual_half_life: float = 7
    """Days after which a residual counts half towards the usual one at its time of day."""
    usual_residual_divisor: float = 9
    """About the sum of those weights, which makes them a mean."""
    weekly_smoothing: Duration = 15 * MINUTE
    """The width of the moving mean over the residuals of earlier weeks."""
    analog_window_half_life: float = 6
    """Hours after which a difference counts half towards the distance between two days."""
    analog_power: float = 5
    """An analog's weight falls with this power of its distance."""
    analog_least_distance: float = 0.2
    """Added to each distance, as a share of the typical one, so that no day counts alone."""
    analog_day_weights: tuple[float, float] = (0.3, 2)
    """Factors on an analog's weight: if its day is of another class, and if of the same weekday."""
    degrees_per_scale: float = 4
    """The rise in maximum temperature, in degrees Celsius, that counts as one scale."""
    soil_retention: float = 0.6
    """The share of the rain in the soil that is left a day later."""
    regressor_clip: float = 30
    """The largest regressor, in scales."""
    gating_clip: float = 4
    """The largest gating input. They vary by about 1."""

    # The weekday correction
    curve_smoothing: tuple[tuple[Duration, float], ...] = ((30 * MINUTE, 0.4), (2 * HOUR, 0.3))
    """The width and the share of each moving mean in a residual curve."""
    curve_daily_share: float = 0.3
    """The share of the day's mean residual in its curve."""
    correction_lead_half_life: float = 2
    """Days of lead after which the terms for near targets count half."""

    # The network
    ensemble_size: int = 4
    """Networks that are averaged."""
    hidden_units: int = 16
    """In each network."""
    batch_size: int = 256
    """Samples in each step of Adam."""
    learning_rate: float = 0.01
    """Of Adam's first step. It falls linearly to zero."""
    adam_steps: tuple[int, int] = (300, 600)
    """Without the held-out days, and then with them."""
    initial_output_gain: float = 0.1
    """A factor on the first output weights, so that training begins near the profile."""
    pinball_softness: float = 0.15
    """Scales over which the loss's corner is rounded, which steadies the descent."""
    near_hours: float = 3
    """The lead at which a target's nearness has fallen from 1 to 1/e."""
    near_weight: float = 2
    """The extra weight of a near target's loss. Errors at short leads are nearly independent, so
    there is more evidence in them than in as many of one week's."""
    weight_decay: float = 17
    """The L2 penalty, before it is divided by the days of history and the root of a day's steps."""
    bias_decay: float = 3
    """The L2 penalty on output biases, before it is divided by the days."""
    correction_decay: float = 0.1
    """The same on the correction's coefficients."""
    band_widening: tuple[float, float, float] = (1.02, 3, 2.8)
    """The band is multiplied by a + b exp(-days / c): 2.5 after two days, 1.25 after a week."""

    # The expected flow, and the band of a sum
    skew_decay: float = 0.08
    """The L2 penalty on the terms of the mean less the median, in a day of lumpy demand."""
    least_weeks: int = 48
    """Past weeks that are forecast whole, to learn how errors add up. A slow meter gets more."""
    interval_count: int = 6000
    """Intervals that are drawn from those weeks."""
    interval_later_share: float = 2 / 3
    """The share of them that begin at a random lead. The rest begin at once."""
    interval_least_known: float = 0.8
    """The share of an interval's steps that must be known, for it to be learned from."""
    interval_decay: float = 0.3
    """The L2 penalty on their quantiles, before it is divided by the days."""
    interval_adam_steps: int = 60
    """Steps of Adam that fit those quantiles."""
    interval_rate: float = 0.06
    """The learning rate of the first."""

    # The classic method's profile, whose first three are as for the network
    classic_adam_steps: int = 1500
    classic_batch_size: int = 128
    classic_learning_rate: float = 0.1
    classic_steepness: float = 10
    """A hidden unit's first weight on the time of day, which runs from -1 to 1."""
    classic_compared_rows: int = 5000
    """The most rows on which the hidden sizes are compared."""

    # Training samples and validation
    sample_count: int = 50_000
    """Samples drawn, however long the history."""
    dense_steps: int = 80_000
    """Steps of history, beyond which only some days serve as origin days."""
    dense_days: int = 28
    """The latest days, which all do."""
    crowded_share: float = 0.5
    """The share of the leads that crowd into the first hours."""
    lead_crowding: float = 1.4
    """An exponent. At 1, those leads would be even on a logarithmic scale."""
    short_lead: Duration = 3 * HOUR
    """Shorter leads favour recent origins."""
    origin_half_life: float = 60
    """Days after which an origin is half as favoured for a short lead."""
    least_origin_weight: float = 0.15
    """Added to that favour, which is 1 for the newest origin."""
    holdout_days: int = 14
    """The latest days that validate a model, or a fifth of a shorter history."""
    validation_tolerance: tuple[float, float] = (1.25, 1.0)
    """A model passes up to this factor on the four-week mean's error, plus these points of it.
    A fortnight is a small sample, and in a quiet one a good model only ties with that mean."""
    volume_tolerance: float = 10
    """Points by which a model may miss the held-out days' volume, beyond that mean's miss."""


DEFAULTS = ForecastConfig()
