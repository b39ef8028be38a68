{% from "symbols.xml" import part -%}
{% set colour_by_hazard -%}
CASE WHEN FALSE THEN NULL {% for rule in rules[:-1] %}WHEN {{ rule.condition }} THEN '{{ rule.colour }}' {% endfor %}END
{%- endset -%}
<renderer-v2 type="RuleRenderer" enableorderby="1">
  <rules key="root">
    <rule key="precise" label="At a street or better" filter="location_precision IN ('exact', 'street')">
    {%- for rule in rules %}
      <rule key="precise{{ loop.index }}" symbol="precise{{ loop.index }}" label="{{ rule.label }}" filter="{{ rule.condition }}"/>
    {%- endfor %}
    </rule>
    <rule key="coarse" symbol="coarse" label="Dashed circle: somewhere inside" filter="location_precision NOT IN ('exact', 'street')"/>
  </rules>
  <symbols>
  {%- for rule in rules %}
    <symbol name="precise{{ loop.index }}" type="marker" alpha="1">
      {{ part("SimpleMarker", {"name": "circle", "color": rule.colour, "outline_color": "#ffffff", "outline_width": 0.3, "size": 2},
              {"size": "if(severity = 'severe', 3, 2)", "outlineColor": "if(review = 'confirmed', '#000000', '#ffffff')"}) }}
    </symbol>
  {%- endfor %}
    <symbol name="coarse" type="marker" alpha="0.6">
      {#- In degrees, a circle on the ground is wider than it is tall. #}
      <layer class="GeometryGenerator" enabled="1" locked="0" pass="0">
        <Option type="Map">
          <Option name="SymbolType" type="QString" value="Fill"/>
          <Option name="geometryModifier" type="QString" value="make_ellipse($geometry, location_radius_m / 111195 / cos(radians(y($geometry))), location_radius_m / 111195, 90, 72)"/>
        </Option>
        <symbol name="@coarse@0" type="fill" alpha="1">
          {{ part("SimpleFill", {"style": "no", "outline_color": rules[-1].colour, "outline_style": "dash", "outline_width": 0.25},
                  {"outlineColor": colour_by_hazard}) }}
        </symbol>
      </layer>
    </symbol>
  </symbols>
  <orderby><orderByClause asc="1" nullsFirst="1">severity</orderByClause></orderby>
</renderer-v2>
