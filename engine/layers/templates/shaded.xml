{% from "symbols.xml" import part -%}
<renderer-v2 type="RuleRenderer">
  <rules key="root">
  {%- for rule in rules %}
    <rule key="{{ loop.index }}" symbol="{{ loop.index }}" label="{{ rule.label }}" filter="{{ rule.condition }}"/>
  {%- endfor %}
  </rules>
  <symbols>
  {%- for rule in rules %}
    {%- set colour = rule.colour or "#bbbbbb" %}
    {%- if geometry == "Point" %}
    <symbol name="{{ loop.index }}" type="marker" alpha="1">
      {{ part("SimpleMarker", {"name": "diamond", "color": colour, "outline_color": "#333333", "size": 3.5 + 5 * loop.index0 / loop.length}) }}
    </symbol>
    {%- elif geometry == "MultiLineString" %}
    <symbol name="{{ loop.index }}" type="line" alpha="1">
      {{ part("SimpleLine", {"line_color": colour, "line_width": 0.8}) }}
    </symbol>
    {%- else %}
    <symbol name="{{ loop.index }}" type="fill" alpha="1">
      {{ part("SimpleFill", {"color": colour, "style": "solid" if rule.colour else "b_diagonal", "outline_color": "#999999" if outlined else colour, "outline_width": 0.1}) }}
    </symbol>
    {%- endif %}
  {%- endfor %}
  </symbols>
</renderer-v2>
<layerOpacity>{{ 0.7 if "Polygon" in geometry else 1 }}</layerOpacity>
