<!-- Maven Central alone, which is Ivy's default root. Spark's own settings also ask a community repository. -->
<ivysettings>
  <settings defaultResolver="central"/>
  <resolvers>
    <ibiblio name="central" m2compatible="true"/>
  </resolvers>
</ivysettings>
