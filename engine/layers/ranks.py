"""Fills a layer's column `rank`."""

from ..plugin.aggregators import Aggregator, Ranking


def ranks_of(aggregator: Aggregator, rows: str) -> str:
    """A query for the `id` and `rank` of each of the rows."""
    order = aggregator.ranked_by
    if not isinstance(order, Ranking):
        return f"SELECT id, row_number() OVER (ORDER BY {order}) AS rank FROM {rows}"
    return f"""
        SELECT id, CASE WHEN _bound IS NOT NULL
            THEN rank() OVER (PARTITION BY _within ORDER BY _bound IS NULL, _above) END AS rank
        FROM (
            SELECT id, _bound, _is_high, {order.within} AS _within,
                   count(*) FILTER (WHERE NOT _is_high) OVER (
                       PARTITION BY {order.within} ORDER BY _bound DESC NULLS LAST, _is_high DESC
                   ) AS _above
            FROM {rows},
                 LATERAL (VALUES ({order.low}, false), ({order.high}, true)) b (_bound, _is_high)
        ) bounds WHERE _is_high"""
